"""What `starling-tools` is made of. The command is the interface: these modules may change in any release."""
