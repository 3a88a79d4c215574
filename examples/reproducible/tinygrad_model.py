"""Training a small network in tinygrad, with that many threads and compile workers."""

import hashlib
import sys

from tinygrad import Context, Tensor, nn

with Context(TRAINING=1, NUM_CPU_THREADS=int(sys.argv[1]), PARALLEL=int(sys.argv[1]) // 2 * 2):
    Tensor.manual_seed(0)
    x, labels = Tensor.randn(2048, 64).realize(), Tensor.randint(2048, high=10).realize()
    layers = [nn.Linear(64, 128), Tensor.gelu, nn.Linear(128, 10)]
    optimiser = nn.optim.SGD(nn.state.get_parameters(layers), lr=0.1)
    for _ in range(5):
        optimiser.zero_grad()
        x.sequential(layers).sparse_categorical_crossentropy(labels).backward()
        optimiser.step()
    print(hashlib.sha256(x.sequential(layers).softmax().numpy()).hexdigest()[:12])
