"""Pictures of snapshots and of logs."""
