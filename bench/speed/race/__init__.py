"""Time to a right answer: heap and its peers on the same questions, each over a ladder of settings."""
