"""What a person sees of chat. These draw the host's state and call it; they decide nothing."""
