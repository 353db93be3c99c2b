"""Tasks that go around a trial of any kind. Each file is named as `second_task` names it."""
