"""The problems that ship with interact: rules, test formats, generators and judges."""
