from tools.command import run
from tools.speed import main

run(main)
