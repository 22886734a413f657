package auditlog

import (
	"context"
	"fmt"
	"math/bits"

	"golang.org/x/mod/sumdb/tlog"
)

// keptLevel is the height from which a reader keeps the nodes that it has seen: about a byte for every two entries.
// Lower nodes of a proof lie in or beside the entry's own block.
const keptLevel = 8

// A Proof shows that one entry is in the log of a checkpoint.
type Proof struct {
	// Line is the entry exactly as it was hashed.
	Line string `json:"entry"`
	// Path is the audit path of RFC 6962, from the leaf upwards, in base64.
	Path []string `json:"proof"`
}

// Check returns the entry if the proof leads to the checkpoint's root. It checks no signature.
func (p Proof) Check(c Checkpoint) (Entry, error) {
	line := []byte(p.Line)
	entry, err := ParseEntry(line)
	if err != nil {
		return Entry{}, err
	}
	path := make(tlog.RecordProof, len(p.Path))
	for i, text := range p.Path {
		if path[i], err = tlog.ParseHash(text); err != nil {
			return Entry{}, fault(entry.N, entry.N, "its proof has something that is not a hash")
		}
	}
	if tlog.CheckRecord(path, int64(c.Size), c.Root, int64(entry.N)-1, tlog.RecordHash(line)) != nil {
		return Entry{}, fault(entry.N, entry.N, "changed: its proof does not lead to the root that was signed")
	}
	return entry, nil
}

// Prove returns the latest checkpoint and a proof against it for each of the entries.
func (r *Reader) Prove(ctx context.Context, entries []uint64) (Checkpoint, []Proof, error) {
	head, err := r.head(ctx)
	if err != nil {
		return Checkpoint{}, nil, err
	}
	if head.block == nil {
		return Checkpoint{}, nil, ErrEmpty
	}
	p := prover{reader: r, checkpoint: head.checkpoint, nodes: map[node]tlog.Hash{}}
	if err := p.learn(head.block); err != nil {
		return Checkpoint{}, nil, err
	}
	proofs := make([]Proof, len(entries))
	for i, n := range entries {
		if proofs[i], err = p.prove(ctx, n); err != nil {
			return Checkpoint{}, nil, err
		}
	}
	return head.checkpoint, proofs, nil
}

// A prover gathers nodes for the proofs of one request by hashing the blocks in which they were completed.
type prover struct {
	reader     *Reader
	checkpoint Checkpoint
	nodes      map[node]tlog.Hash
}

func (p *prover) prove(ctx context.Context, n uint64) (Proof, error) {
	if n > p.checkpoint.Size {
		return Proof{}, fmt.Errorf("entry %d is %w", n, ErrNotYet)
	}
	b, err := p.reader.open(ctx, n)
	if err != nil {
		return Proof{}, err
	}
	if _, known := p.nodes[node{0, n - 1}]; !known {
		if err := p.learn(b.block); err != nil {
			return Proof{}, err
		}
	}
	proof := Proof{Line: string(b.lines[n-b.first()])}
	hashes := tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) { return p.hashes(ctx, indexes) })
	path, err := tlog.ProveRecord(int64(p.checkpoint.Size), int64(n-1), hashes)
	if err != nil {
		return Proof{}, err
	}
	for _, hash := range path {
		proof.Path = append(proof.Path, hash.String())
	}
	_, err = proof.Check(p.checkpoint)
	return proof, err
}

func (p *prover) hashes(ctx context.Context, indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, stored := range indexes {
		level, index := tlog.SplitStoredHashIndex(stored)
		at := node{level, uint64(index)}
		hash, known := p.nodes[at]
		if !known {
			hash, known = p.reader.kept(at)
		}
		if !known {
			b, err := p.reader.open(ctx, at.end())
			if err == nil {
				err = p.learn(b.block)
			}
			if err != nil {
				return nil, err
			}
			hash = p.nodes[at]
		}
		hashes[i] = hash
	}
	return hashes, nil
}

// learn notes the nodes of a block's frontier and those that its entries complete.
func (p *prover) learn(b *block) error {
	seen := func(at node, hash tlog.Hash) {
		p.nodes[at] = hash
		p.reader.keep(at, hash)
	}
	if _, err := b.after(seen); err != nil {
		return err
	}
	rest := b.before.size
	for _, hash := range b.before.frontier {
		level := bits.Len64(rest) - 1
		seen(node{level, b.before.size>>level - 1}, hash)
		rest -= 1 << level
	}
	return nil
}

func (r *Reader) keep(at node, hash tlog.Hash) {
	if at.level >= keptLevel {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.nodes[at] = hash
	}
}

func (r *Reader) kept(at node) (tlog.Hash, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hash, ok := r.nodes[at]
	return hash, ok
}
