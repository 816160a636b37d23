package cli

import "github.com/spf13/cobra"

func runDashboard(cmd *cobra.Command, _ []string) error {
	_, targets, err := loadServers(cmd)
	if err != nil {
		return err
	}
	defer targets.Close()
	return cmd.Help()
}
