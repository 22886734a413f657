package load

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/prometheus/procfs"
)

// A System is the processes under test.
type System struct {
	Dir       string
	Lifecycle Lifecycle
	commands  []*exec.Cmd
}

// Start runs a program in the system's folder, where its output goes too.
func (s *System) Start(program string, args ...string) error {
	log, err := os.Create(filepath.Join(s.Dir, filepath.Base(program)+".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	command := exec.Command(program, args...)
	command.Dir, command.Stdout, command.Stderr = s.Dir, log, log
	if err := command.Start(); err != nil {
		return err
	}
	s.commands = append(s.commands, command)
	return nil
}

// Kill ends the processes at once.
func (s *System) Kill() {
	for _, command := range s.commands {
		_ = command.Process.Kill() // it may have ended
		_ = command.Wait()         // and was killed in any case
	}
	s.commands = nil
}

// Usage returns the processes' CPU time so far, and the sum of their peaks of resident memory in MiB.
func (s *System) Usage() (cpu time.Duration, peak float64, err error) {
	for _, command := range s.commands {
		process, err := procfs.NewProc(command.Process.Pid)
		if err != nil {
			return 0, 0, err
		}
		stat, statErr := process.Stat()
		status, statusErr := process.NewStatus()
		if err := errors.Join(statErr, statusErr); err != nil {
			return 0, 0, err
		}
		cpu, peak = cpu+time.Duration(stat.CPUTime()*float64(time.Second)), peak+float64(status.VmHWM)/(1<<20)
	}
	return cpu, peak, nil
}

// Figures are the results of one measurement.
type Figures struct {
	PerSecond, MedianMS, CPUMicros, PeakMiB float64
}

// Measure warms the system up for 2 s and drives it for a time. Work that trails the answers counts: it is added to
// the CPU time, and, spread over the cores, to the elapsed time.
func (s *System) Measure(shop *Shop, clients int, length time.Duration) (Figures, error) {
	if _, err := Drive(shop, s.Lifecycle, clients, 2*time.Second); err != nil {
		return Figures{}, err
	}
	before, _, err := s.settle()
	if err != nil {
		return Figures{}, err
	}
	run, driveErr := Drive(shop, s.Lifecycle, clients, length)
	answered, _, usageErr := s.Usage()
	after, peak, err := s.settle()
	if err := errors.Join(driveErr, usageErr, err); err != nil {
		return Figures{}, err
	}
	elapsed := run.Elapsed + (after-answered)/time.Duration(runtime.NumCPU())
	return Figures{
		PerSecond: float64(run.Lifecycles) / elapsed.Seconds(), MedianMS: run.Median.Seconds() * 1e3,
		CPUMicros: (after - before).Seconds() * 1e6 / float64(run.Lifecycles), PeakMiB: peak,
	}, nil
}

// settle returns the usage once the system takes less than a fifth of a core, or after 20 s.
func (s *System) settle() (cpu time.Duration, peak float64, err error) {
	const interval = 500 * time.Millisecond
	cpu, peak, err = s.Usage()
	for range 40 {
		time.Sleep(interval)
		before := cpu
		if cpu, peak, err = s.Usage(); err != nil || cpu-before < interval/5 {
			break
		}
	}
	return cpu, peak, err
}

// FreeAddress returns a loopback address on which nothing listens.
func FreeAddress() string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer l.Close()
	return l.Addr().String()
}

// Await repeats a request until it succeeds, for at most two minutes.
func Await(method, url string, body []byte) (err error) {
	for end := time.Now().Add(2 * time.Minute); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
		if _, err = Send(method, url, "", body); err == nil {
			return nil
		}
	}
	return fmt.Errorf("no answer: %w", err)
}
