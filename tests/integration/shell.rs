use std::io::Read;
use std::process::Command;

/// A folder with penguins.csv in it, and no display.
pub struct Shell(pub tempfile::TempDir);

pub struct Ran {
    /// -1 if a signal ended it.
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), out, err }
    }
}

impl Shell {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("penguins.csv"), include_str!("../../assets/penguins.csv"))
            .unwrap();
        Self(folder)
    }

    /// `prelude` is run first, by the shell that the program then replaces.
    pub fn command(&self, prelude: &str, arguments: &str) -> Command {
        // The variable lets these tests run where they were not built, such as on a GPU server.
        let program = std::env::var("UMAPSCOPE_BINARY").unwrap_or(env!("CARGO_BIN_EXE_umapscope").into());
        let mut command = Command::new(if prelude.is_empty() { &program } else { "sh" });
        if !prelude.is_empty() {
            command.args(["-c", &format!("{prelude}; exec \"$@\""), "sh", &program]);
        }
        command
            .current_dir(&self.0)
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env("RAYON_NUM_THREADS", "2");
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str, threads: usize) -> Ran {
        Ran::of(self.command("", arguments).env("RAYON_NUM_THREADS", threads.to_string()))
    }

    pub fn run_after(&self, prelude: &str, arguments: &str) -> Ran {
        Ran::of(&mut self.command(prelude, arguments))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), contents).unwrap();
    }

    /// Those that have something in them.
    pub fn unfinished_files(&self) -> usize {
        let is_unfinished = |file: &std::fs::DirEntry| {
            file.file_name().to_string_lossy().ends_with(".part")
                && file.metadata().is_ok_and(|own| own.len() > 0)
        };
        self.0.path().read_dir().unwrap().flatten().filter(is_unfinished).count()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Ran {
        let ran = self.run(arguments, 2);
        assert_eq!(ran.status, 0, "{}", ran.err);
        ran
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn array<T: npyz::Deserialize>(&self, archive: &str, name: &str) -> Vec<T> {
        let mut archive =
            zip::ZipArchive::new(std::fs::File::open(self.0.path().join(archive)).unwrap()).unwrap();
        let mut bytes = Vec::new();
        archive.by_name(&format!("{name}.npy")).unwrap().read_to_end(&mut bytes).unwrap();
        npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap()
    }
}
