package play

import (
	"context"
	"fmt"

	"github.com/cachetriage/cachetriage/internal/testbed"
)

// startReplica starts a MariaDB that copies all that this one does from now on.
func (s *sqlServer) startReplica(ctx context.Context) (err error) {
	s.replica, err = testbed.StartMySQL(ctx, testbed.MySQLOptions{Flavor: testbed.FlavorMariaDB, CacheDataDir: true})
	if err != nil {
		return err
	}
	position, err := s.position(ctx)
	if err != nil {
		return err
	}
	_, err = s.replica.Admin.ExecContext(ctx, fmt.Sprintf(`SET GLOBAL gtid_slave_pos = '%s';
		CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = '%s', MASTER_PASSWORD = '%s', MASTER_USE_GTID = slave_pos;
		START SLAVE`, position, s.Port, s.Root.Name, s.Root.Password))
	return err
}

func (s *sqlServer) position(ctx context.Context) (position string, err error) {
	err = s.Admin.QueryRowContext(ctx, "SELECT @@gtid_binlog_pos").Scan(&position)
	return position, err
}

// awaitReplica returns when the replica, if there is one, has caught up.
func (s *sqlServer) awaitReplica(ctx context.Context) error {
	if s.replica == nil {
		return nil
	}
	position, err := s.position(ctx)
	if err != nil {
		return err
	}
	var result int
	err = s.replica.Admin.QueryRowContext(ctx, "SELECT MASTER_GTID_WAIT(?, 30)", position).Scan(&result)
	if err == nil && result != 0 {
		err = fmt.Errorf("the replica did not catch up: %s", s.replica.Log())
	}
	return err
}

// readsAddr is where the application sends its statements.
func (s *sqlServer) readsAddr() string {
	if s.replica != nil {
		return s.replica.Addr
	}
	return s.Addr
}
