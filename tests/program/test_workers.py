"""Results do not depend on the process that computes them."""

import multiprocessing

import pytest
from program.probes import run_script
from selection import slow

pytestmark = pytest.mark.skipif("forkserver" not in multiprocessing.get_all_start_methods(), reason="needs POSIX")


def test_new_processes_have_their_parents_switches_and_other_pythons_do_not(tmp_path):
    code = """
        import multiprocessing, os, subprocess, sys
        import nolibm, probes

        def in_process(method):
            context = multiprocessing.get_context(method)
            process = context.Process(target=probes.put_tanh, args=[queue := context.Queue()])
            process.start()
            return queue.get(timeout=200)

        if __name__ != "__main__":
            nolibm.numpy.install(ulp=3.5)  # each worker runs this, and must still end up as its parent is
        else:
            stock, ours, _ = probes.expected()
            environment = dict(os.environ)
            nolibm.numpy.install()
            assert [in_process(method) for method in ("spawn", "forkserver", "fork")] == [ours] * 3
            assert os.environ == environment
            other = "import sys, probes; sys.stdout.buffer.write(probes.tanh())"
            assert subprocess.check_output([sys.executable, "-c", other]) == stock
            nolibm.numpy.uninstall()
            assert in_process("forkserver") == stock  # the server itself started under the switch
    """
    run_script(tmp_path, code)


def test_running_pools_follow_every_change(tmp_path):
    code = """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing.pool import ThreadPool
        import nolibm, probes

        stock, ours, loose = probes.expected()
        fork = multiprocessing.get_context("fork")
        own = fork.Pool(1, nolibm.numpy.install)
        with fork.Pool(2) as pool, ProcessPoolExecutor(2, fork) as executor, ThreadPool(1) as threads:
            def everywhere():
                found = [pool.apply(probes.tanh), pool.apply_async(func=probes.tanh).get(), threads.apply(probes.tanh)]
                for each in (pool.map, pool.imap, pool.imap_unordered, pool.starmap, executor.map):
                    found += each(probes.tanh, [(1,), (2,)])
                return {*found, probes.tanh()}

            assert everywhere() == {stock}
            with nolibm.install():
                assert everywhere() == {ours}
                with nolibm.numpy.install(ulp=3.5):
                    assert everywhere() == {loose}
                    assert executor.submit(probes.nested_tanh).result() == loose
                assert everywhere() == {ours}
            assert everywhere() == {stock}
            assert isinstance(executor.submit(int, "x").exception(), ValueError)
        with own, nolibm.install(exclude="numpy"):
            assert own.apply(probes.tanh) == ours  # a switch that the parent never touched is the worker's own affair
    """
    run_script(tmp_path, code)


def test_joblib_gives_the_same_bits_for_any_number_of_workers(tmp_path):
    pytest.importorskip("joblib")
    code = """
        from joblib import Parallel, delayed
        import nolibm, probes

        def with_one_and_two():
            return {bits for count in (1, 2) for bits in Parallel(count)(delayed(probes.tanh)() for _ in range(6))}

        stock, ours, _ = probes.expected()
        assert with_one_and_two() == {stock}  # joblib keeps these workers
        nolibm.numpy.install()
        assert with_one_and_two() == {ours}
        nolibm.uninstall()
        assert with_one_and_two() == {stock}
    """
    run_script(tmp_path, code)


@slow
def test_a_spawned_data_loader_has_the_switches(tmp_path):
    pytest.importorskip("torch")
    code = """
        import nolibm, probes, torch

        class Rows(torch.utils.data.Dataset):
            def __len__(self):
                return 1

            def __getitem__(self, k):
                return probes.tanh(), torch.from_numpy(probes.X).tanh().numpy().tobytes()

        if __name__ == "__main__":
            ours = probes.expected()[1]
            assert ours not in Rows()[0]
            nolibm.install()
            (row,) = torch.utils.data.DataLoader(Rows(), None, num_workers=1, multiprocessing_context="spawn")
            assert list(row) == [ours, ours]
    """
    run_script(tmp_path, code)


@slow
def test_dasks_local_workers_follow_and_others_take_the_plug_in(tmp_path):
    pytest.importorskip("distributed")
    code = """
        import subprocess, sys
        from distributed import Client, LocalCluster, default_client
        import nolibm.dask, probes

        def everywhere(client):
            return set(client.run(probes.tanh).values())

        if __name__ == "__main__":
            stock, ours, loose = probes.expected()
            local = dict(host="127.0.0.1", dashboard_address=None)
            local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
            with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
                assert everywhere(client) == {stock}
                with nolibm.install():
                    assert everywhere(client) == {ours} and default_client() is client
                assert everywhere(client) == {stock}

            # This worker is no child of multiprocessing's, and so stands for one on another machine.
            cluster = LocalCluster(n_workers=0, processes=False, protocol="tcp", **local)
            with cluster, Client(cluster) as client:
                words = "-m distributed.cli.dask_worker --no-nanny --no-dashboard --host 127.0.0.1".split()
                worker = subprocess.Popen([sys.executable, *words, cluster.scheduler_address])
                try:
                    nolibm.install(ulp=3.5)
                    client.wait_for_workers(1, 200)
                    assert everywhere(client) == {stock}
                    client.register_plugin(nolibm.dask.Plugin())
                    assert everywhere(client) == {loose}
                    client.unregister_worker_plugin("nolibm")
                    assert everywhere(client) == {stock}
                finally:
                    worker.kill()
    """
    run_script(tmp_path, code)
