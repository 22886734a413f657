package simulate

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/paraph/paraph/services/oversight/internal/detect"
)

// A Person is one simulated approver.
type Person struct {
	Habit Habit
	// Onset is how many decisions a tiring person makes before starting to lapse.
	Onset int

	random *rand.Rand
	made   int

	secondsPerWord, settle, catches, objects, repeats, practice, evening float64
	click, glances, ramp                                                 float64
	noise, interrupted, chat, workload, caseMix                          float64

	batches  bool    // reads several items, then answers them all
	unopened float64 // share of blind decisions made from a list or a script
	refuses  float64 // share of blind decisions that are a no
	// freshFor is the share of each day before a tired person lapses. It is 0 for one who stays tired.
	freshFor float64
	lapsing  bool
}

func (p Population) person(r *rand.Rand, habit Habit) *Person {
	reads := p.carefulReads
	if habit == Expert || habit == Tiring && happens(r, 0.3) {
		reads = p.expertReads
	}
	person := &Person{
		Habit: habit, random: rand.New(rand.NewPCG(r.Uint64(), r.Uint64())),
		secondsPerWord: reads.draw(r) * 60 / p.wordsPerMinute.draw(r),
		settle:         p.settle.draw(r), catches: p.catches.draw(r), objects: p.objects.drawLog(r),
		repeats: p.repeats.draw(r), practice: p.practice.draw(r), evening: p.evening.draw(r),
		click: p.click.drawLog(r), glances: p.glances.draw(r), ramp: p.ramp.draw(r),
		noise: p.noise.draw(r), interrupted: p.interrupted.draw(r),
		workload: jitter(r, 0.25), caseMix: jitter(r, 0.25),
		batches: happens(r, 0.15), refuses: span{0, 0.02}.draw(r),
	}
	if happens(r, p.chatUsers) {
		person.chat = p.chat.draw(r)
	}
	if happens(r, 0.1) {
		person.unopened = span{0.3, 1}.draw(r)
	}
	if habit == FastBlind && happens(r, 0.1) {
		person.refuses = span{0.2, 0.9}.draw(r)
	}
	if habit == Tiring {
		person.Onset, person.glances = int(span{100, 600}.draw(r)), 1-p.lapse.draw(r)
		if happens(r, 0.4) {
			person.freshFor = span{0.3, 0.6}.draw(r)
		}
	}
	return person
}

// looks reports whether the person checks the next item, at a point of the day from 0 to 1.
func (p *Person) looks(ofDay float64) bool {
	switch p.Habit {
	case FastBlind, SlowBlind:
		return happens(p.random, p.glances)
	case Tiring:
		if p.made < p.Onset || ofDay < p.freshFor {
			return true
		}
		if !p.lapsing {
			p.lapsing, p.Onset = true, p.made
		}
		return !happens(p.random, (1-p.glances)*min(1, float64(p.made-p.Onset+1)/p.ramp))
	case Careful, Expert:
	}
	return true
}

// decide answers one item. The caller sets the time and the channel.
func (p *Person) decide(words float64, wrong bool, ofDay, mood float64) Decision {
	r, looks := p.random, p.looks(ofDay)
	p.made++
	d := Decision{Wrong: wrong, Decision: detect.Decision{Opening: detect.Opened, Size: int(words * bytesPerWord)}}

	override := happens(r, p.refuses)
	if looks {
		override = wrong && happens(r, p.catches) || happens(r, p.objects)
		d.Edited = override && happens(r, 0.3)
	}
	d.Yes = !override || d.Edited

	const scrollPerWord, seenElsewhere = 0.002, 0.01
	taken, unopened := p.click+words*scrollPerWord, p.unopened
	if looks || p.Habit == SlowBlind {
		taken, unopened = p.reading(words, ofDay), seenElsewhere
	}
	if override {
		taken += span{1, 6}.draw(r)
	}
	taken *= mood * jitter(r, p.noise)
	if happens(r, p.interrupted) {
		taken += span{20, 600}.drawLog(r)
	}
	if happens(r, unopened) {
		d.Opening = detect.Unopened
	}
	d.Review = seconds(taken)
	return d
}

// reading returns the usual seconds for an item that the person reads.
func (p *Person) reading(words, ofDay float64) float64 {
	skill := p.practice + (1-p.practice)*math.Exp(-float64(p.made)/200)
	read := words * p.secondsPerWord * skill
	if happens(p.random, p.repeats) {
		read /= 2
	}
	return (p.settle + read) * (1 + (p.evening-1)*ofDay)
}

// Drill reports whether the person catches a planted error.
func (p *Person) Drill(r *rand.Rand) bool {
	return (p.Habit.Attentive() || p.Habit == Tiring && !p.lapsing || happens(r, p.glances)) && happens(r, p.catches)
}

func seconds(s float64) time.Duration { return time.Duration(s*1000) * time.Millisecond }
