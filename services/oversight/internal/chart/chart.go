// Package chart draws bars and dots as SVG on the server. Places are percentages of the plot, so a chart fits any
// width while its text keeps its size.
package chart

import (
	"math"
	"strconv"
)

//go:generate go tool templ generate -log-level warn

// A Chart is a plot with its axes. It is for the eye only: the page must give the same figures in a table.
type Chart struct {
	X, Y   Axis
	Bars   []Bar
	Dots   []Dot
	Legend []Key
}

// A Bar stands on From and reaches To. X is its middle.
type Bar struct {
	X, Width, From, To float64
	Mark
}

// A Dot is one point.
type Dot struct {
	X, Y, Radius float64
	Mark
}

// A Mark says how a bar or a dot looks, what it says when pointed at, and where it leads.
type Mark struct{ Class, Title, Link string }

// A Key explains one class of mark.
type Key struct{ Class, Label string }

// An Axis maps values from Low to High onto the plot. Values beyond it are drawn at its ends.
type Axis struct {
	Low, High float64
	Log       bool
	Ticks     []Tick
	Title     string
}

// A Tick labels one value.
type Tick struct {
	At    float64
	Label string
}

// share returns where a value lies on the axis, from 0 to 1.
func (a Axis) share(value float64) float64 {
	value = min(max(value, a.Low), a.High)
	if a.Log {
		return math.Log(value/a.Low) / math.Log(a.High/a.Low)
	}
	return (value - a.Low) / (a.High - a.Low)
}

func percent(share float64) string { return strconv.FormatFloat(100*share, 'f', 2, 64) + "%" }

func (c Chart) x(value float64) string { return percent(c.X.share(value)) }

func (c Chart) y(value float64) string { return percent(1 - c.Y.share(value)) }

// Counting returns an axis from zero with round ticks that holds the given count.
func Counting(most int) Axis {
	const mostSteps = 4
	step := 1
	for i := 0; step*mostSteps < most; i++ {
		step = step * []int{4, 5, 4}[i%3] / 2 // 1, 2, 5, 10, 20, …
	}
	var axis Axis
	for n := 0; n < max(most, 1)+step; n += step {
		label := strconv.Itoa(n)
		if step >= 1000 && n > 0 {
			label = strconv.Itoa(n/1000) + "k"
		}
		axis.High, axis.Ticks = float64(n), append(axis.Ticks, Tick{float64(n), label})
	}
	return axis
}
