"""What made a run or a result, and the one door through which stored ones come."""
