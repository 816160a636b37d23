package drill

import (
	"context"

	"github.com/cachetriage/cachetriage/internal/shared/triage"
)

// maxRepeated ids take the load: few enough that markers which expire meanwhile add little,
// and enough that a filter's false positives stay near their true share.
const maxRepeated = 100

func (d *Drill) repeated() []string { return d.absent[:min(len(d.absent), maxRepeated)] }

// checkExisting asks for the page of an id that has a row, if one is known.
func (r *run) checkExisting(ctx context.Context) error {
	if r.existing == "" {
		return nil
	}
	if status, err := r.get(ctx, r.existing); !succeeded(status) {
		return triage.Refuse("drill.stop.existing", triage.ID(r.existing), triage.Sub(answer(status, err)))
	}
	return nil
}

// beginPenetration asks for each absent id once. That tells a filter, which spares MySQL even then, from null markers.
func (r *run) beginPenetration(ctx context.Context) error {
	// A filter that rejects everything would lower the reads best of all.
	if err := r.checkExisting(ctx); err != nil {
		return err
	}
	from, err := r.read(ctx)
	if err != nil {
		return err
	}
	status, err := r.get(ctx, r.absent[0])
	if !r.accept(status, succeeded(status) || saysAbsent(status)) {
		return triage.Refuse("drill.stop.first", triage.Sub(answer(status, err)))
	}
	// Rows that exist are cached like any other, which would pass for null markers.
	if succeeded(status) && !r.surelyAbsent && len(r.opts.Status) == 0 {
		return triage.Refuse("drill.stop.may-exist", triage.ID(r.absent[0]), triage.Count(status))
	}
	statuses, err := r.visit(ctx, r.absent[1:], r.opts.Step+r.opts.MaxP99)
	if err != nil {
		return err
	}
	w, err := r.since(ctx, from)
	if err != nil {
		return err
	}
	r.absent = r.absent[:len(statuses)+1]
	r.firstVisits = r.quiet.excess(w, reads).per(len(r.absent))
	r.result.FirstVisits = &r.firstVisits
	return r.checkWrites(w, len(r.absent))
}

func (r *run) penetrationStep(ctx context.Context, s *Step) error {
	whole, err := r.underLoad(ctx, s, r.repeated(), func(*load) error { return pause(ctx, r.opts.Step) })
	s.Reads, s.Units = r.quiet.excess(whole, reads), s.Requests
	return err
}
