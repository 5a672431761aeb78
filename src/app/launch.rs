//! Opens the window, on the first graphics API that works.

use std::path::PathBuf;
use std::time::Instant;

use eframe::egui_wgpu::WgpuSetupCreateNew;
use wgpu::{Backends, PowerPreference};

use super::App;
use super::crash_restart::CrashRestart;
use crate::gpu::{Backend, DeviceOptions};
use crate::project::Settings;
use crate::session::OpenRequest;
use crate::util::error::{Error, Result, catch_panic};

#[derive(Clone)]
pub struct LaunchOptions {
    /// The file that was named on the command line.
    pub first_request: Option<OpenRequest>,
    /// The settings for a table that is opened from the welcome page. Later tables take only their parameters.
    pub settings: Settings,
    /// The file that `settings` came from.
    pub settings_file: Option<PathBuf>,
    pub device_options: DeviceOptions,
    pub raw_text: bool,
    /// The folder for preferences and autosaves.
    pub state_folder: Option<PathBuf>,
}

pub fn run(launch: LaunchOptions) -> Result<()> {
    #[cfg(windows)]
    close_own_console();
    let (crash_restart, opened) = (CrashRestart::default(), Instant::now());
    let open = |backends| {
        let create: eframe::AppCreator<'_> =
            Box::new(|context| Ok(Box::new(App::new(context, launch.clone(), crash_restart.clone())?)));
        eframe::run_native("umapscope", options(backends, launch.device_options.backend), create)
    };
    let ended = catch_panic(|| {
        on_any_of(Backends::from_env().unwrap_or(Backends::PRIMARY | Backends::GL), open).map_err(|error| {
            Error::Data(format!(
                "the window could not be opened ({error}). With no display, use `umapscope embed`"
            ))
        })
    });
    crash_restart.finish(ended, opened)
}

/// Windows gives the program a console of its own on a double click. One that a shell shares stays open.
/// Linking for the GUI subsystem would avoid the console, but shells would then not wait for `embed`.
#[cfg(windows)]
fn close_own_console() {
    use windows_sys::Win32::System::Console::{FreeConsole, GetConsoleProcessList};
    let mut processes = [0; 2];
    // SAFETY: the list is as long as the call is told, and detaching from a console touches no memory of ours.
    unsafe {
        if GetConsoleProcessList(processes.as_mut_ptr(), processes.len() as u32) == 1 {
            FreeConsole();
        }
    }
}

/// A broken driver may list an adapter that does not open, and eframe tries no second one. So after all
/// APIs together, each is tried alone. If none works, the first error is the one that tells most.
fn on_any_of(allowed: Backends, mut open: impl FnMut(Backends) -> eframe::Result) -> eframe::Result {
    let did_not_open = |ended: &eframe::Result| matches!(ended, Err(eframe::Error::Wgpu(_)));
    let first = open(allowed);
    if !did_not_open(&first) {
        return first;
    }
    [Backends::VULKAN, Backends::METAL, Backends::DX12, Backends::GL]
        .into_iter()
        .filter(|&one| one != allowed && (allowed & wgpu::Instance::enabled_backend_features()).contains(one))
        .map(open)
        .find(|ended| !did_not_open(ended))
        .unwrap_or(first)
}

fn options(backends: Backends, compute: Backend) -> eframe::NativeOptions {
    let viewport = egui::ViewportBuilder::default()
        .with_title("umapscope")
        .with_app_id("umapscope")
        .with_inner_size([1320.0, 840.0])
        .with_min_inner_size([980.0, 560.0])
        .with_icon(
            eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default(),
        );
    let mut options = eframe::NativeOptions { viewport, ..Default::default() };
    let mut setup = WgpuSetupCreateNew::without_display_handle();
    setup.instance_descriptor.backends = backends;
    if compute == Backend::Cpu {
        // Drawing alone is no reason to wake a laptop's discrete GPU.
        setup.power_preference = PowerPreference::from_env().unwrap_or(PowerPreference::LowPower);
    }
    options.wgpu_options.wgpu_setup = setup.into();
    options
}

#[cfg(test)]
mod tests {
    use eframe::egui_wgpu::WgpuError;

    use super::*;

    #[test]
    fn the_window_draws_on_the_low_power_adapter_when_the_cpu_computes() {
        let preference = |compute| match options(Backends::all(), compute).wgpu_options.wgpu_setup {
            eframe::egui_wgpu::WgpuSetup::CreateNew(setup) => setup.power_preference,
            eframe::egui_wgpu::WgpuSetup::Existing(_) => unreachable!(),
        };
        assert_eq!(preference(Backend::Cpu), PowerPreference::LowPower);
        assert_eq!(preference(Backend::Auto), PowerPreference::HighPerformance);
    }

    #[test]
    fn opengl_is_tried_when_the_best_adapter_does_not_open_unless_it_was_ruled_out() {
        let run = |allowed: Backends, working: Backends| {
            let mut tried = Vec::new();
            let ended = on_any_of(allowed, |backends| {
                tried.push(backends);
                if backends == working { Ok(()) } else { Err(WgpuError::NoSurfaceFormatsAvailable.into()) }
            });
            (ended.is_ok(), tried)
        };
        let (both, vulkan, gl) = (Backends::VULKAN | Backends::GL, Backends::VULKAN, Backends::GL);
        assert_eq!(run(both, both), (true, vec![both]));
        assert_eq!(run(both, gl), (true, vec![both, vulkan, gl]));
        assert_eq!(run(vulkan, gl), (false, vec![vulkan]));
    }
}
