//! ccache, distcc and MPI.

use crate::support::{PARCC, Sandbox, unit};
use std::net::{Ipv4Addr, TcpListener};

#[test]
fn a_cached_object_carries_its_unit() {
    let sandbox = Sandbox::new();
    let statistics = sandbox.run(
        "ccache $CC -O2 -c hot.c; rm hot.o; ccache $CC -O2 -c hot.c; $CC main.c hot.o; ./a.out; ccache --print-stats",
    );
    assert!(statistics.contains("preprocessed_cache_hit\t1"), "{statistics}");
    sandbox.assert_work(1);
}

#[test]
fn a_cached_object_is_never_that_of_another_checkout_or_text() {
    let sandbox = Sandbox::new();
    sandbox.run(
        "touch -d yesterday hot.c; cp -a . ../other; (cd ../other; ccache $CC -c hot.c)
        ccache $CC -c hot.c; $CC main.c hot.o; ./a.out",
    );
    assert_eq!(unit(&sandbox.recorded(), "hot.c").source, sandbox.root.join("hot.c"));
    sandbox.run("sed -i '1s/The function/A function/' hot.c; ccache $CC -c hot.c; $CC main.c hot.o; ./a.out");
    sandbox.assert_work(1);
}

#[test]
fn distcc_builds_the_unit_that_a_local_compile_would() {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap().port();
    let sandbox = Sandbox::new();
    sandbox.write(
        "main.c",
        "#include \"own.h\"\nint main(void) { return LONG_NAME_OF_ZERO + ZERO + work() != 42; }\n",
    );
    sandbox.write("inc/own.h", "#define LONG_NAME_OF_ZERO 0\nunsigned work(void);\n");
    // Started by root, the daemon becomes a user who may not reach the build folder.
    sandbox.run(&format!(
        r#"mkdir -m 777 ../server; chmod 755 ..; cp {PARCC} ../server; server=$(realpath ../server)
        echo $server/parcc > $server/commands
        DISTCC_CMDLIST=$server/commands distccd --daemon --no-detach --listen 127.0.0.1 --allow 127.0.0.1 \
            --port {port} --jobs 1 --log-file $server/log >/dev/null 2>&1 &
        trap "kill $!" EXIT
        for try in $(seq 300); do grep -qs listening $server/log && break; sleep 0.1; done
        export DISTCC_HOSTS=127.0.0.1:{port} DISTCC_FALLBACK=0 DISTCC_DIR=$server
        for source in main.c hot.c; do distcc $CC -Werror -O2 -Iinc -DZERO=0 -MMD -c $source -o ${{source%c}}o; done
        grep -q 'main.o: main.c inc/own.h' main.d; $CC main.o hot.o; ./a.out"#
    ));
    sandbox.assert_work(1);
    let recorded = sandbox.recorded();
    let unit = unit(&recorded, "main.c");
    assert_eq!((&unit.directory, unit.files.len()), (&sandbox.root, 2));
    assert_eq!(unit.flags, ["-Werror", "-O2", "-Iinc", "-DZERO=0"]);
    let call = recorded.profile.frames.iter().find(|frame| frame.file == unit.source).unwrap();
    assert_eq!((call.line, call.column), (2, 52));
}

#[test]
fn the_ranks_of_an_mpi_program_add_up() {
    let sandbox = Sandbox::new().with("builds/ranks.c");
    let total = sandbox.run(
        "OMPI_CC=$CC mpicc -O2 ranks.c hot.c -o app
        mpirun --allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 --mca oob_tcp_if_include lo \
            --mca plm isolated -np 3 ./app",
    );
    assert_eq!(total, "126\n");
    sandbox.assert_work(3);
    assert_eq!(sandbox.recorded().profile.runs, 3);
}
