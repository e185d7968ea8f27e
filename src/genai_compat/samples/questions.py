"""Questions for judging how far a model's answers move."""

QUESTIONS = (
    "Why is the sky blue?",
    "Explain what a compiler does.",
    "How do I boil an egg?",
    "Who wrote Romeo and Juliet, and what is it about?",
    "What is the difference between a lake and a river?",
    "Give me two tips for sleeping well.",
    "What does a bank do with my money?",
    "Describe a cat to someone who has never seen one.",
)
