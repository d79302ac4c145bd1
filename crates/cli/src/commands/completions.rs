#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load the script
    shell: clap_complete::Shell,
}

impl Args {
    /// `command` is the definition of the whole command line.
    pub fn run(self, mut command: clap::Command) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "reelsense", &mut script);
        crate::console::print(String::from_utf8(script)?)
    }
}
