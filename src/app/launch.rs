//! Opens the window, on the first graphics API that works.

use std::path::PathBuf;
use std::time::Instant;

use eframe::egui_wgpu::WgpuSetupCreateNew;
use wgpu::Backends;

use super::App;
use super::rescue::Rescue;
use crate::error::{Error, Result, catch_panic};
use crate::gpu::Means;
use crate::project::Settings;

#[derive(Clone)]
pub struct Launch {
    pub file: Option<PathBuf>,
    pub settings: Settings,
    pub means: Means,
    pub raw_text: bool,
    /// For preferences and autosaves.
    pub state_folder: Option<PathBuf>,
}

pub fn run(launch: Launch) -> Result<()> {
    let (rescue, opened) = (Rescue::default(), Instant::now());
    let open = |backends| {
        let create: eframe::AppCreator<'_> =
            Box::new(|context| Ok(Box::new(App::new(context, launch.clone(), rescue.clone())?)));
        eframe::run_native("umapscope", options(backends), create)
    };
    let ended = catch_panic(|| {
        on_any_of(Backends::from_env().unwrap_or(Backends::PRIMARY | Backends::GL), open).map_err(|error| {
            Error::Data(format!(
                "the window could not be opened ({error}). With no display, use `umapscope embed`"
            ))
        })
    });
    rescue.finish(ended, opened)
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

fn options(backends: Backends) -> eframe::NativeOptions {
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
    options.wgpu_options.wgpu_setup = setup.into();
    options
}

#[cfg(test)]
mod tests {
    use eframe::egui_wgpu::WgpuError;

    use super::*;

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
