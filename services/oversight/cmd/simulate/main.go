// Command simulate prints the detector's figures on simulated approvers, as in docs/oversight.md.
package main

import (
	"flag"
	"fmt"

	"github.com/paraph/paraph/services/oversight/internal/simulate"
)

func main() {
	seed := flag.Uint64("seed", simulate.ReportedSeed, "seed of the simulation; 1 to 3 were used for tuning")
	tuning := flag.Bool("tuning", false, "use the population that the thresholds were chosen on")
	flag.Parse()
	population := simulate.HeldOut
	if *tuning {
		population = simulate.Tuning
	}
	fmt.Print(population.Study(*seed).Tables())
}
