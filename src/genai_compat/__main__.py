from genai_compat.cli import main

main()
