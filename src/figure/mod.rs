//! How a map is drawn: palettes, legends, point styles and the camera, which the window uses too, and whole
//! figures as PNG or SVG. Nothing here needs a GPU or a window.
//!
//! Text, markers and the legend are always written as SVG. For a PNG, that SVG is rendered over the points.

mod camera;
mod colouring;
mod density;
#[cfg(feature = "gui")]
mod distance_colours;
mod layout;
mod markers;
mod name_placer;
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
#[cfg(feature = "gui")]
pub use self::colouring::ColourBar;
pub use self::colouring::{ColourSource, Colouring, Legend, LegendEntry};
pub use self::density::DensityImage;
#[cfg(feature = "gui")]
pub use self::distance_colours::DistanceColours;
use self::layout::FigureLayout;
pub use self::markers::{FAR_OUTLINE_COLOUR, Marker};
pub use self::name_placer::NamePlacer;
use self::palette::Rgb;
pub use self::point_style::{Bounds, PointColour, PointStyle, point_colours};
pub use self::scale::ColourScaleOptions;
use self::svg::Svg;
use crate::linalg::Matrix;
use crate::util::choice::Choice;
use crate::util::error::{Error, Result};
use crate::util::files::{SourceFiles, atomic};
use crate::util::progress::{Monitor, Stage};

/// An SVG with more points than this embeds them as an image, since editors stall on so many circles.
pub const MAX_VECTOR_POINTS: usize = 20_000;
/// The space on each side of a whole map, as a fraction of its size.
const MAP_PADDING: f32 = 0.03;

/// The file formats that a figure can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum FigureFormat {
    Png,
    Svg,
}

impl FigureFormat {
    /// The format that the extension of `path` names.
    pub fn from_path(path: &Path) -> Result<Self> {
        Self::from_name(&crate::util::extension::of(path)).ok_or_else(|| {
            Error::Setting(format!("{} must end in .png or .svg, which picks the format", path.display()))
        })
    }
}

/// The title, size and theme of a figure.
#[derive(Clone, Debug, PartialEq)]
pub struct PageOptions {
    pub title: String,
    /// The width and the height.
    pub pixels: [u32; 2],
    pub is_dark: bool,
}

impl PageOptions {
    pub const DEFAULT_PIXELS: [u32; 2] = [2400, 1800];
    /// The widths and heights that a user may choose, in pixels.
    pub const SIDE_RANGE: std::ops::RangeInclusive<u32> = 64..=20_000;

    fn background(&self) -> Rgb {
        if self.is_dark { [17, 19, 24] } else { [255; 3] }
    }

    fn foreground(&self) -> Rgb {
        if self.is_dark { [230, 232, 237] } else { [28, 31, 36] }
    }
}

/// Everything that is needed to draw a map to a file.
#[derive(Clone)]
pub struct Figure {
    pub page: PageOptions,
    /// The name of a supervised map's target. It is always added to the title, whatever title the user chose.
    pub target_name: Option<String>,
    /// The map, projected to two columns.
    pub positions: Arc<Matrix>,
    /// One colour for each row of `positions`.
    pub point_colours: Arc<Vec<PointColour>>,
    pub legend: Option<Legend>,
    /// Category names to write on the map.
    pub names: Option<Arc<NamePlacer>>,
    /// Rows that were added to the map after it was fitted.
    pub markers: Vec<Marker>,
    pub point_style: PointStyle,
    /// The part of the map to show, if not all of it.
    pub bounds: Option<Bounds>,
}

/// A point as it is drawn.
struct Disc {
    /// In page units.
    centre: [f32; 2],
    colour: Rgb,
    opacity: f32,
}

impl Figure {
    /// Writes the figure in the format that the extension of `path` names. Refuses to overwrite one of `sources`.
    pub fn write(&self, path: &Path, sources: &SourceFiles, monitor: &dyn Monitor) -> Result<()> {
        let bytes = match FigureFormat::from_path(path)? {
            FigureFormat::Png => encode_png(&self.image()?)?,
            FigureFormat::Svg => self.svg()?.into_bytes(),
        };
        let layout = self.layout();
        let is_cut_off = |marker: &&Marker| !layout.frame.contains(layout.page_from_map(marker.position));
        let cut_off = self.markers.iter().filter(is_cut_off).count();
        if cut_off > 0 {
            monitor.warn(format!(
                "The figure leaves out {} beyond its edges.",
                crate::util::text::counted(cut_off, "added row")
            ));
        }
        monitor.progress(Stage::Export, 1.0)?;
        atomic::replace(path, sources, |out| Ok(out.write_all(&bytes)?))
    }

    /// Renders the whole figure to pixels.
    pub fn image(&self) -> Result<Pixmap> {
        let layout = self.layout();
        let [red, green, blue] = self.page.background();
        let mut image = raster::blank(self.page.pixels)?;
        image.fill(Color::from_rgba8(red, green, blue, u8::MAX));
        self.draw_points(&mut image, &layout)?;
        let mut annotations = Svg::new(&self.page, &layout);
        self.annotate(&mut annotations)?;
        raster::draw_svg(&mut image, &annotations.finish())?;
        Ok(image)
    }

    fn svg(&self) -> Result<String> {
        let layout = self.layout();
        let discs = self.discs(&layout);
        let mut svg = Svg::new(&self.page, &layout);
        svg.background()?;
        if self.point_style.shows_density || discs.len() > MAX_VECTOR_POINTS {
            let mut image = raster::blank(self.page.pixels)?;
            self.draw_points(&mut image, &layout)?;
            svg.image(&encode_png(&image)?)?;
        } else {
            svg.discs(&discs, self.point_radius(&layout))?;
        }
        self.annotate(&mut svg)?;
        Ok(svg.finish())
    }

    fn title(&self) -> String {
        match (self.page.title.as_str(), &self.target_name) {
            (title, None) => title.into(),
            ("", Some(target)) => format!("Shaped by {target}"),
            (title, Some(target)) => format!("{title}, shaped by {target}"),
        }
    }

    fn shown_legend(&self) -> Option<Legend> {
        if self.point_style.shows_density {
            Some(Legend::of_density(self.page.is_dark))
        } else {
            self.legend.clone()
        }
    }

    fn layout(&self) -> FigureLayout {
        let padded =
            |(low, high): (f32, f32)| (low - MAP_PADDING * (high - low), high + MAP_PADDING * (high - low));
        let shown = self.bounds.unwrap_or_else(|| self.positions.extent().map(padded));
        FigureLayout::new(self.page.pixels, !self.title().is_empty(), self.shown_legend().as_ref(), shown)
    }

    /// Adds all that is drawn over the points: markers, category names, the legend and the title.
    fn annotate(&self, svg: &mut Svg<'_>) -> Result<()> {
        svg.markers(&self.markers)?;
        if let Some(names) = &self.names {
            svg.names(names, self.positions.points())?;
        }
        if let Some(legend) = self.shown_legend() {
            svg.legend(&legend)?;
        }
        let title = self.title();
        if !title.is_empty() {
            svg.title(&title)?;
        }
        Ok(())
    }

    /// The radius of a point, in page units.
    fn point_radius(&self, layout: &FigureLayout) -> f32 {
        let [(left, right), (bottom, top)] = self.positions.extent();
        let top_left = layout.page_from_map([left, top]);
        let bottom_right = layout.page_from_map([right, bottom]);
        let longer_side = (bottom_right[0] - top_left[0]).max(bottom_right[1] - top_left[1]);
        self.point_style.radius(self.positions.rows(), longer_side.max(1.0))
    }

    /// The points inside the frame, in drawing order. Dimmed points come first. Otherwise the order is shuffled,
    /// so that the file's last rows do not cover the others.
    fn discs(&self, layout: &FigureLayout) -> Vec<Disc> {
        let points = self.positions.points();
        let [full_opacity, dimmed_opacity] = self.point_style.opacities(self.positions.rows());
        let mut order = crate::util::random::shuffled(points.len());
        order.sort_by_key(|&point| self.point_colours[point as usize][3]);
        let disc = |point: u32| {
            let [colour @ .., emphasis] = self.point_colours[point as usize];
            let centre = layout.page_from_map(points[point as usize]);
            if emphasis > 0 {
                Disc { centre, colour, opacity: full_opacity }
            } else {
                // The same mix with grey as in `shaders/draw/view.wgsl`.
                let greyed = colour.map(|channel| (0.4 * f32::from(channel) + 0.6 * 127.5) as u8);
                Disc { centre, colour: greyed, opacity: dimmed_opacity }
            }
        };
        order.into_iter().map(disc).filter(|disc| layout.frame.contains(disc.centre)).collect()
    }

    fn draw_points(&self, image: &mut Pixmap, layout: &FigureLayout) -> Result<()> {
        if self.point_style.shows_density {
            let density = DensityImage::new(
                self.positions.points(),
                &self.point_colours,
                layout.bounds,
                layout.frame.size,
                self.page.is_dark,
            );
            return raster::draw_density(image, &density, layout);
        }
        raster::draw_discs(image, &self.discs(layout), self.point_radius(layout), layout.pixels_per_unit);
        Ok(())
    }
}

fn encode_png(image: &Pixmap) -> Result<Vec<u8>> {
    image.encode_png().map_err(|error| Error::Internal(error.to_string()))
}

#[doc(hidden)]
impl From<std::fmt::Error> for Error {
    fn from(error: std::fmt::Error) -> Self {
        Self::Internal(error.to_string())
    }
}
