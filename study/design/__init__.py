"""What a study is: `study.toml` and its item table, read and checked."""
