//! Nothing is lost, or left behind, when a run goes wrong.

use super::tree::{Tree, input};

#[test]
fn verify_tells_that_a_plan_lacks_inputs() {
    let tree = Tree::of(&[("bin/Relay.dll", &input("folder/Relay.dll")), ("bin/Cut.dll", b"MZ")]);
    assert!(tree.run("plan bin -o a.plan").exits(2).stderr.contains("a.plan is incomplete"));
    for (paths, status) in [("", 0), ("bin/Relay.dll", 0), ("bin", 2)] {
        let stdout = tree.run(&format!("verify a.plan {paths}")).exits(status).stdout;
        assert!(stdout.contains("is incomplete: it lacks `Cut.dll`"), "{stdout}");
    }
    tree.run("plan bin --exclude Cut.dll -o a.plan").exits(0);
    assert!(!tree.run("verify a.plan").exits(0).stdout.contains("incomplete"));
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, File, Permissions};
    use std::io::Read;
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    use super::{Tree, input};
    use crate::craft::Assembly;

    fn command(tree: &Tree, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cilplan"));
        command.current_dir(tree.path("")).args(line.split(' ')).arg("--no-default-references");
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        command
    }

    #[test]
    fn an_input_that_is_cut_short_gives_one_line_and_status_2() {
        // More errors than a pipe holds keep the run waiting, with its input mapped.
        let absent = String::from_iter((0..4000).map(|number| format!("absent-{number}.dll\n")));
        let tree = Tree::of(&[("list", absent.as_bytes())]);
        let mut assembly = Assembly::new("Large");
        assembly.method("Long", &[vec![0; 200_000], vec![0x2A]].concat());
        let path = assembly.save(tree.path(""));

        let mut child = command(&tree, "check Large.dll --files-from list").spawn().unwrap();
        let (mut pipe, mut stderr) = (child.stderr.take().unwrap(), String::new());
        pipe.read_exact(&mut [0]).unwrap();
        File::create(path).unwrap();
        pipe.read_to_string(&mut stderr).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
        let lines = Vec::from_iter(stderr.lines().filter(|line| !line.contains("absent-")));
        assert_eq!(lines, ["error: Large.dll: unreadable: it was cut short during the run"]);
    }

    #[test]
    fn an_interrupt_leaves_no_temporary_file() {
        let tree = Tree::of(&[("Relay.dll", &input("folder/Relay.dll"))]);
        let (scratch, pipe) = (tree.path("tmp"), tree.path("pipe"));
        fs::create_dir(&scratch).unwrap();
        assert!(Command::new("mkfifo").arg(pipe).status().unwrap().success());
        let names = || fs::read_dir(&scratch).unwrap().flatten().map(|it| it.file_name());

        // The report waits for a reader of the pipe, with its plan in a temporary folder.
        let mut child =
            command(&tree, "report Relay.dll -o pipe").env("TMPDIR", &scratch).spawn().unwrap();
        while !names().any(|name| name.to_string_lossy().starts_with(".cilplan-")) {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        Command::new("sh").args(["-c", &format!("kill -TERM {}", child.id())]).status().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert_eq!(names().count(), 0);
    }

    #[test]
    fn a_replaced_output_keeps_its_mode_and_its_link() {
        let tree = Tree::of(&[("Relay.dll", &input("folder/Relay.dll"))]);
        let (link, target) = (tree.path("link.plan"), tree.path("kept/real.plan"));
        symlink("kept/real.plan", &link).unwrap();
        tree.run("plan Relay.dll -o link.plan").exits(0);
        fs::set_permissions(&target, Permissions::from_mode(0o640)).unwrap();
        tree.run("plan Relay.dll -o link.plan").exits(0);
        assert!(link.is_symlink());
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
        tree.run("verify kept/real.plan").exits(0);
    }
}
