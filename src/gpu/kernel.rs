//! Shader loading: the one place where compute modules and pipelines are made.

use super::Gpu;
use crate::util::error::Result;

/// A WGSL module, as the contents of the files that are joined to make it. WGSL has no imports. A compute
/// kernel's entry point is `main`.
pub struct Shader {
    pub name: &'static str,
    pub files: &'static [&'static str],
}

impl Shader {
    #[cfg(test)]
    thread_local! {
        /// The name and source of every shader that this thread has joined, for tests to validate.
        pub static SOURCES: std::cell::RefCell<Vec<(&'static str, String)>> = Default::default();
    }

    pub(super) fn cache_key(&self, constants: &[(&str, usize)]) -> String {
        format!("{} {constants:?}", self.name)
    }

    /// The joined source, with each of `constants` declared as a `u32`.
    pub fn source(&self, constants: &[(&str, usize)]) -> String {
        // The constants go last, since `enable` lines must come first.
        let declarations = constants.iter().map(|(name, value)| format!("const {name} = {value}u;\n"));
        let mut source = self.files.concat();
        source.extend(declarations);
        #[cfg(test)]
        Self::SOURCES.with_borrow_mut(|sources| sources.push((self.name, source.clone())));
        source
    }
}

/// Embeds a `Shader`. Each argument is a path under `shaders/`, without `.wgsl`. The first is the file with
/// the entry point, and the others are the files that it needs, which are joined in front of it in order.
///
/// For example, `shader!("graph/union_sort", "common/thread_index", "graph/edge")`.
macro_rules! shader {
    ($name:literal $(, $import:literal)*) => {
        $crate::gpu::Shader {
            name: concat!($name $(, " + ", $import)*),
            files: &[
                $(include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $import, ".wgsl")),)*
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $name, ".wgsl")),
            ],
        }
    };
}
pub(crate) use shader;

/// A compiled compute pipeline, ready to be dispatched in a `Batch`.
#[derive(Clone)]
pub struct Kernel {
    pub(super) pipeline: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
}

impl Gpu {
    /// Compiles `shader` with the given `u32` constants. The result is cached for the life of the device.
    pub fn kernel(&self, shader: &Shader, constants: &[(&str, usize)]) -> Result<Kernel> {
        let key = shader.cache_key(constants);
        if let Some(kernel) = self.kernels.lock().get(&key) {
            return Ok(kernel.clone());
        }
        let source = wgpu::ShaderSource::Wgsl(shader.source(constants).into());
        // The counter that wgpu adds to every loop keeps compilers from unrolling the loop.
        let checks =
            wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: bounds checks stay on. Without loop bounding a shader must have no endless loop, and
        // every loop in `shaders/` counts up to a limit or uses up a finite set.
        let module = unsafe {
            self.device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label: Some(shader.name), source },
                checks,
            )
        };
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(shader.name),
            layout: None,
            module: &module,
            entry_point: Some("main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                // Every kernel writes its workgroup memory before it reads it.
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        self.check_fault()?;
        let kernel = Kernel { layout: pipeline.get_bind_group_layout(0), pipeline };
        self.kernels.lock().insert(key, kernel.clone());
        Ok(kernel)
    }
}
