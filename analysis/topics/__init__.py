"""What a study is asked, a folder for each topic."""
