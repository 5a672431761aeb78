//! Every shader, as the product puts it together, is translated for Metal and DirectX 12.

use std::collections::BTreeSet;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::*;
use crate::choice::Choice;
use crate::gpu::{Gpu, Shader};
use crate::umap::neighbors::Ruler;
use crate::umap::transform::Trained;
use crate::umap::{self, Metric, Params, gradient};

/// Only Vulkan has 16 x 16 cooperative matrices, so no other back end is given these.
const ONLY_ON_VULKAN: [&str; 3] = ["halves", "pack_halves", "sums_cooperative"];

fn put_all_together() -> BTreeSet<(&'static str, String)> {
    let _window = Window::new(Backend::Cpu);
    let mut gpu = Gpu::open(Backend::Gpu.into()).unwrap().unwrap();
    gpu.limits.cooperative_matrices = false;
    let usual = Params::default();
    let metrics = Metric::ALL.iter().map(|&metric| Params { metric, minkowski_p: 3.0, ..usual.clone() });
    let kinds = [
        Params { densmap: true, n_components: 3, ..usual.clone() },
        Params { parametric: true, ..usual.clone() },
    ];
    metrics.chain(kinds).for_each(|params| umap::compile(&gpu, &params).unwrap());
    Trained::compile(&gpu, &usual).unwrap();
    let data = Arc::new(Matrix::noise(20, 4, 1));
    Ruler::new(data.clone(), Metric::Euclidean).unwrap().distances_from(0, Some(&gpu));
    let lists = crate::testing::neighbors(&data, Metric::Euclidean, 3, None).by_row(3);
    gradient::backward(&data, &lists, &[1.0; 60], gradient::Distance::Euclidean, Some(&gpu)).unwrap();
    gpu.limits.subgroups = false;
    umap::compile(&gpu, &usual).unwrap();
    Shader::SOURCES.take().into_iter().collect()
}

#[test]
fn every_shader_translates_for_metal_and_directx_12() {
    let mut seen = BTreeSet::from(ONLY_ON_VULKAN.map(str::to_owned));
    for (name, source) in put_all_together() {
        let module = naga::front::wgsl::parse_str(&source).expect(name);
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).expect(name);
        let overrides =
            module.overrides.iter().filter_map(|(_, own)| Some((own.name.clone()?, 1.0))).collect();
        let (module, info) =
            naga::back::pipeline_constants::process_overrides(&module, &info, None, &overrides).expect(name);

        let options =
            msl::Options { lang_version: (2, 4), fake_missing_bindings: true, ..Default::default() };
        let (_, metal) = msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        assert!(metal.entry_point_names.iter().all(Result::is_ok), "{name}: {:?}", metal.entry_point_names);

        // Wave operations came with Shader Model 6. Without them, the oldest compiler must do.
        let shader_model =
            if name.contains("subgroup") { hlsl::ShaderModel::V6_0 } else { hlsl::ShaderModel::V5_1 };
        let (options, mut text) = (
            hlsl::Options { shader_model, fake_missing_bindings: true, ..Default::default() },
            String::new(),
        );
        let directx = hlsl::Writer::new(&mut text, &options, &Default::default())
            .write(&module, &info, None)
            .expect(name);
        assert!(
            directx.entry_point_names.iter().all(Result::is_ok),
            "{name}: {:?}",
            directx.entry_point_names
        );
        seen.extend(name.split(" + ").map(str::to_owned));
    }
    let files =
        ["shaders", "shaders/common"].into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
    let files =
        files.filter_map(|file| Some(file.unwrap().file_name().to_str()?.strip_suffix(".wgsl")?.to_owned()));
    assert_eq!(seen, files.collect());
}
