package cli

type auditCommands struct {
	Audit   auditCmd   `cmd:"" group:"Auditors" help:"Search, export and verify the audit log."`
	Backup  backupCmd  `cmd:"" group:"Operators" help:"Save a verified backup of a running Paraph."`
	Restore restoreCmd `cmd:"" group:"Operators" help:"Restore a backup into an empty data folder or cluster."`
}

type auditCmd struct {
	Search     auditSearchCmd     `cmd:"" help:"Find proposals by person, agent, kind, subject, status and time."`
	Receipt    auditReceiptCmd    `cmd:"" help:"Print one proposal's entries, with proofs that can be checked offline."`
	Export     auditExportCmd     `cmd:"" help:"Print the whole log as JSON Lines, ending with its signed checkpoint."`
	Key        auditKeyCmd        `cmd:"" help:"Print the log's public keys, one a line. The present one is last."`
	Checkpoint auditCheckpointCmd `cmd:"" help:"Print the latest signed checkpoint, to keep outside Paraph."`
	Verify     auditVerifyCmd     `cmd:"" help:"Check an export, a backup or a receipt, offline."`
}
