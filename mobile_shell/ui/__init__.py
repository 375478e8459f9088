"""What a person sees of the shell. Screens draw state and call the shell; they decide nothing."""
