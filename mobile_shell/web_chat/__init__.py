"""`pagewire chat`: the shell's Chat screens, served to the browsers of visitors."""
