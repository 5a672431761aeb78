//! Colours, legends and figures as PNG or SVG, with no GPU and no window.

mod camera;
mod colouring;
mod density;
mod layout;
mod lens;
mod markers;
mod names;
pub mod palette;
mod point_style;
mod raster;
mod scale;
mod svg;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use resvg::tiny_skia::{Color, Pixmap};
use strum::{Display, IntoStaticStr, VariantArray};

pub use self::camera::{Camera, Projection};
pub use self::colouring::{ColourBar, ColourSource, Colouring, Legend, LegendEntry};
pub use self::density::DensityImage;
use self::layout::FigureLayout;
pub use self::lens::DistanceColours;
pub use self::markers::{FAR_RIM, Marker};
pub use self::names::NamePlacer;
use self::palette::Rgb;
pub use self::point_style::{Bounds, PointColour, PointStyle, styles};
pub use self::scale::ColourScaleOptions;
use self::svg::Svg;
use crate::linalg::Matrix;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};
use crate::util::progress::{Monitor, Stage};

/// An SVG with more points holds them as an image, since editors stall on so many circles.
pub const VECTOR_POINTS: usize = 20_000;
/// Around a whole map, as a share of its size.
const BORDER: f32 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum FigureFormat {
    Png,
    Svg,
}

impl FigureFormat {
    pub fn of(path: &Path) -> Result<Self> {
        Self::from_name(&crate::util::extension::of(path)).ok_or_else(|| {
            Error::Setting(format!("{} must end in .png or .svg, which picks the format", path.display()))
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PageOptions {
    pub title: String,
    pub pixels: [u32; 2],
    pub is_dark: bool,
}

impl PageOptions {
    pub const USUAL_PIXELS: [u32; 2] = [2400, 1800];
    pub const SIDES: std::ops::RangeInclusive<u32> = 64..=20_000;

    fn paper(&self) -> Rgb {
        if self.is_dark { [17, 19, 24] } else { [255; 3] }
    }

    fn ink(&self) -> Rgb {
        if self.is_dark { [230, 232, 237] } else { [28, 31, 36] }
    }
}

#[derive(Clone)]
pub struct Figure {
    pub page: PageOptions,
    /// The target that shaped the map. The title always names it, whatever else the user has it say.
    pub shaped_by: Option<String>,
    /// Of two columns.
    pub positions: Arc<Matrix>,
    pub styles: Arc<Vec<PointColour>>,
    pub legend: Option<Legend>,
    pub names: Option<Arc<NamePlacer>>,
    pub markers: Vec<Marker>,
    pub look: PointStyle,
    /// The part of the map to show, if not all of it.
    pub bounds: Option<Bounds>,
}

struct Disc {
    /// On the page.
    centre: [f32; 2],
    colour: Rgb,
    opacity: f32,
}

impl Figure {
    pub fn write(&self, path: &Path, sources: &SourceFiles, monitor: &dyn Monitor) -> Result<()> {
        let bytes = match FigureFormat::of(path)? {
            FigureFormat::Png => png(&self.image()?)?,
            FigureFormat::Svg => self.svg()?.into_bytes(),
        };
        let layout = self.layout();
        let unseen =
            self.markers.iter().filter(|marker| !layout.frames(layout.page_from_map(marker.place))).count();
        if unseen > 0 {
            monitor.warn(format!(
                "The figure leaves out {} beyond its edges.",
                crate::util::text::counted(unseen, "added row")
            ));
        }
        monitor.progress(Stage::Export, 1.0)?;
        atomic::replace(path, sources, |out| Ok(out.write_all(&bytes)?))
    }

    pub fn image(&self) -> Result<Pixmap> {
        let (layout, [red, green, blue]) = (self.layout(), self.page.paper());
        let mut image = raster::blank(self.page.pixels)?;
        image.fill(Color::from_rgba8(red, green, blue, u8::MAX));
        self.draw_points(&mut image, &layout)?;
        raster::draw_svg(&mut image, &self.lettered(Svg::new(&self.page, &layout))?)?;
        Ok(image)
    }

    fn svg(&self) -> Result<String> {
        let layout = self.layout();
        let (mut svg, discs) = (Svg::new(&self.page, &layout), self.discs(&layout));
        svg.paper()?;
        if self.look.density || discs.len() > VECTOR_POINTS {
            let mut image = raster::blank(self.page.pixels)?;
            self.draw_points(&mut image, &layout)?;
            svg.image(&png(&image)?)?;
        } else {
            svg.discs(discs.into_iter(), self.radius(&layout))?;
        }
        self.lettered(svg)
    }

    fn title(&self) -> String {
        match (self.page.title.as_str(), &self.shaped_by) {
            (title, None) => title.into(),
            ("", Some(target)) => format!("Shaped by {target}"),
            (title, Some(target)) => format!("{title}, shaped by {target}"),
        }
    }

    fn shown_legend(&self) -> Option<Legend> {
        if self.look.density { Some(Legend::of_density(self.page.is_dark)) } else { self.legend.clone() }
    }

    fn layout(&self) -> FigureLayout {
        let whole = || {
            self.positions
                .extent()
                .map(|(low, high)| (low - BORDER * (high - low), high + BORDER * (high - low)))
        };
        let shown = self.bounds.unwrap_or_else(whole);
        FigureLayout::new(self.page.pixels, !self.title().is_empty(), self.shown_legend().as_ref(), shown)
    }

    fn lettered(&self, mut svg: Svg<'_>) -> Result<String> {
        svg.markers(&self.markers)?;
        self.names.iter().try_for_each(|names| svg.names(names, self.positions.points()))?;
        self.shown_legend().iter().try_for_each(|legend| svg.legend(legend))?;
        let title = self.title();
        if !title.is_empty() {
            svg.title(&title)?;
        }
        Ok(svg.finish())
    }

    fn radius(&self, layout: &FigureLayout) -> f32 {
        let [(left, right), (bottom, top)] = self.positions.extent();
        let [near, far] = [[left, top], [right, bottom]].map(|corner| layout.page_from_map(corner));
        self.look.radius(self.positions.rows(), (far[0] - near[0]).max(far[1] - near[1]).max(1.0))
    }

    /// Those in the frame, as they are drawn: dimmed ones first, and otherwise in no order of the file's.
    fn discs(&self, layout: &FigureLayout) -> Vec<Disc> {
        let (points, [full, dimmed]) = (self.positions.points(), self.look.opacities(self.positions.rows()));
        let mut order = crate::util::random::shuffled(points.len());
        order.sort_by_key(|&point| self.styles[point as usize][3]);
        let disc = |point: u32| {
            let ([colour @ .., strength], centre) =
                (self.styles[point as usize], layout.page_from_map(points[point as usize]));
            // As `colour_of` in `shaders/draw/view.wgsl`.
            let greyed = || colour.map(|channel| (0.4 * f32::from(channel) + 0.6 * 127.5) as u8);
            if strength > 0 {
                Disc { centre, colour, opacity: full }
            } else {
                Disc { centre, colour: greyed(), opacity: dimmed }
            }
        };
        order.into_iter().map(disc).filter(|disc| layout.frames(disc.centre)).collect()
    }

    fn draw_points(&self, image: &mut Pixmap, layout: &FigureLayout) -> Result<()> {
        if self.look.density {
            let density = DensityImage::new(
                self.positions.points(),
                &self.styles,
                layout.bounds,
                layout.frame[1],
                self.page.is_dark,
            );
            return raster::draw_density(image, &density, layout);
        }
        raster::draw_discs(image, &self.discs(layout), self.radius(layout), layout.pixels_per_unit);
        Ok(())
    }
}

fn png(image: &Pixmap) -> Result<Vec<u8>> {
    image.encode_png().map_err(|error| Error::Internal(error.to_string()))
}

#[doc(hidden)]
impl From<std::fmt::Error> for Error {
    fn from(error: std::fmt::Error) -> Self {
        Self::Internal(error.to_string())
    }
}
