"""Reading English: blocks, sentences, stance and amounts."""
