from tools.command import run
from tools.tuning.interleaving import interleaving
from tools.tuning.ports import ports
from tools.tuning.search import search
from tools.tuning.subnormals import subnormals

run(search, interleaving, ports, subnormals)
