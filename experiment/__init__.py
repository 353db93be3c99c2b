"""The session loop, allocation, and the PsychoPy window and keyboard."""
