"""Running the code of workflows: turn by turn, and again from the top where need be."""
