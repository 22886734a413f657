package lifecycle

import "time"

// Restored is the first event after a restore from a backup. It stops everything and voids every earlier token.
type Restored struct {
	data
	// Origin is the log's name from here on. Checkpoint is the signed checkpoint of the log that was restored.
	Origin     string    `json:"origin"`
	Checkpoint string    `json:"checkpoint"`
	BackupTime time.Time `json:"backup_time"`
}

func (d *Restored) set(s *State, e *Event) {
	(&Stopped{Reason: "restored from a backup", By: Person{ID: "restore"}}).set(s, e)
	c := s.control(e)
	c.Restored, c.RestoredSeq = d, e.Seq
}

// Voided marks a proposal that was open in a restored backup: it loses its token and may already have run.
type Voided struct {
	data
	// Was is the status in the backup.
	Was Status `json:"was"`
}

func (d *Voided) leadsTo() Status {
	switch d.Was {
	case StatusApproved, StatusPending:
		return StatusProposed
	case StatusExecuting:
		return StatusUnknown
	default:
		return ""
	}
}

func (d *Voided) apply(p *Proposal, _ *Event) {
	const detail = "This was open in a backup that has been restored, so it may already have run. Check the target first."
	results := p.Execution.Results
	p.void(Notice{Code: MayAlreadyHaveRun, Detail: detail})
	p.Execution = Execution{Results: results, Detail: detail}
	p.Asked, p.MayHaveRun = true, true
}

// Void applies a restore to one proposal that was open in the backup. A trial is left alone.
func (tx *Tx) Void(id ID) {
	if p := tx.Proposal(id); p != nil && p.Status.Open() && p.Trial == nil {
		tx.Emit(id, &Voided{Was: p.Status})
	}
}
