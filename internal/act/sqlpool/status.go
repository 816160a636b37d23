package sqlpool

import (
	"context"

	"github.com/cachetriage/cachetriage/internal/shared/stats"
)

// Status reads one number of the server's global status.
func (db *Session) Status(ctx context.Context, field stats.StatusField) (stats.Counter, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*StatementLimit)
	defer cancel()
	status, err := stats.ReadStatus(ctx, db, field)
	if err != nil {
		return stats.Counter{}, db.Target.Explain(err)
	}
	return status[field], nil
}
