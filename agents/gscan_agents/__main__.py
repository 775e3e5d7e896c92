from gscan_agents.cli import main

main()
