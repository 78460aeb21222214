"""What everything agrees on: designs, reward maps, schedules, records and scoring."""
