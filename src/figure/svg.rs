//! Writes the parts of a figure as SVG. Text stays text, so that it can be edited.

use std::fmt::{Result, Write};

use base64::Engine;

use super::layout::{
    COLOUR_BAR_SIZE, FigureLayout, LINE_HEIGHT, MARGIN, SWATCH_WIDTH, TEXT_SIZE, TITLE_SIZE, bold_text_width,
    shortened,
};
use super::palette::Rgb;
use super::{Disc, FAR_OUTLINE_COLOUR, Legend, Marker, NamePlacer, PageOptions};

const FONTS: [&str; 4] = ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"];

/// Escapes `text` for use between tags. Users' text never goes into an attribute, so quotes can stay.
fn escaped(text: &str) -> String {
    // XML forbids most of these characters, even when they are escaped.
    let is_forbidden =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, " ").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

/// An SVG document that is being written. Each method appends a part, which is drawn over the earlier ones.
pub struct Svg<'a> {
    xml: String,
    page: &'a PageOptions,
    layout: &'a FigureLayout,
}

impl<'a> Svg<'a> {
    pub fn new(page: &'a PageOptions, layout: &'a FigureLayout) -> Self {
        let [width, height] = page.pixels;
        let [units_wide, units_high] = layout.page_size;
        let fonts = FONTS.join(", ");
        let foreground = hex(page.foreground());
        let xml = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {units_wide} {units_high}\" font-family=\"{fonts}, sans-serif\" font-size=\"{TEXT_SIZE}\" fill=\"{foreground}\">\n"
        );
        Self { xml, page, layout }
    }

    pub fn finish(self) -> String {
        self.xml + "</svg>\n"
    }

    pub fn background(&mut self) -> Result {
        writeln!(
            self.xml,
            r#"<rect id="paper" width="100%" height="100%" fill="{}"/>"#,
            hex(self.page.background())
        )
    }

    pub fn discs(&mut self, discs: &[Disc], radius: f32) -> Result {
        writeln!(self.xml, r#"<g id="points">"#)?;
        for &Disc { centre: [x, y], colour, opacity } in discs {
            let colour = hex(colour);
            writeln!(
                self.xml,
                r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" fill="{colour}" fill-opacity="{opacity:.2}"/>"#
            )?;
        }
        writeln!(self.xml, "</g>")
    }

    /// Draws added rows as diamonds, with those that are far from the training rows on top.
    pub fn markers(&mut self, markers: &[Marker]) -> Result {
        if markers.is_empty() {
            return Ok(());
        }
        let radius = Marker::radius(markers.len());
        let near = markers.iter().filter(|marker| !marker.is_far);
        let far = markers.iter().filter(|marker| marker.is_far);
        writeln!(self.xml, r#"<g id="added">"#)?;
        for marker in near.chain(far) {
            let [x, y] = self.layout.page_from_map(marker.position);
            let colour = hex(marker.colour);
            let (outline, width) = if marker.is_far {
                (hex(FAR_OUTLINE_COLOUR), 1.8)
            } else {
                (hex(self.page.foreground()), 0.7)
            };
            if self.layout.frame.contains([x, y]) {
                let (left, right, top, bottom) = (x - radius, x + radius, y - radius, y + radius);
                writeln!(
                    self.xml,
                    r#"<path d="M{left:.2} {y:.2} {x:.2} {top:.2} {right:.2} {y:.2} {x:.2} {bottom:.2}Z" fill="{colour}" stroke="{outline}" stroke-width="{width}"/>"#
                )?;
            }
        }
        writeln!(self.xml, "</g>")
    }

    /// Embeds a PNG of the points, which covers the whole page.
    pub fn image(&mut self, png: &[u8]) -> Result {
        let [width, height] = self.layout.page_size;
        let data = base64::prelude::BASE64_STANDARD.encode(png);
        writeln!(
            self.xml,
            r#"<image id="points" width="{width}" height="{height}" xlink:href="data:image/png;base64,{data}"/>"#
        )
    }

    /// Writes the title, in a smaller font if it would not fit the page.
    pub fn title(&mut self, title: &str) -> Result {
        let y = MARGIN + TITLE_SIZE;
        let max_width = self.layout.page_size[0] - 2.0 * MARGIN;
        let size = TITLE_SIZE * (max_width / bold_text_width(title, TITLE_SIZE)).min(1.0);
        writeln!(
            self.xml,
            r#"<text id="title" x="{MARGIN}" y="{y}" font-size="{size:.1}" font-weight="bold">{}</text>"#,
            escaped(title)
        )
    }

    /// Writes category names on the map, outlined in the background colour.
    pub fn names(&mut self, names: &NamePlacer, points: &[[f32; 2]]) -> Result {
        let layout = self.layout;
        let background = hex(self.page.background());
        writeln!(
            self.xml,
            r#"<g id="names" text-anchor="middle" font-weight="bold" stroke="{background}" stroke-width="3" stroke-linejoin="round" paint-order="stroke">"#
        )?;
        let size_of = |name: &str| [bold_text_width(&shortened(name), TEXT_SIZE), 1.2 * TEXT_SIZE];
        for (entry, [x, y]) in names.place_names(|point| layout.page_from_map(points[point]), size_of) {
            if layout.frame.contains([x, y]) {
                // Keep the name on the page, and off the legend.
                let half_width = size_of(&entry.name)[0] / 2.0;
                let frame_right = layout.frame.top_left[0] + layout.frame.size[0];
                let x = x.max(half_width).min(frame_right + MARGIN - half_width);
                self.text(&entry.name, [x, y], "")?;
            }
        }
        writeln!(self.xml, "</g>")
    }

    pub fn legend(&mut self, legend: &Legend) -> Result {
        let layout = &self.layout.legend;
        let [x, y] = layout.top_left;
        let scale = layout.scale;
        writeln!(self.xml, r#"<g id="legend" transform="translate({x:.1} {y:.1}) scale({scale:.3})">"#)?;
        self.text(&legend.title, [0.0, LINE_HEIGHT / 2.0], r#" font-weight="bold""#)?;
        if let Some(bar) = &legend.bar {
            let top = 1.75 * LINE_HEIGHT;
            let [width, height] = COLOUR_BAR_SIZE;
            writeln!(self.xml, r#"<linearGradient id="ramp" x1="0" y1="1" x2="0" y2="0">"#)?;
            for fraction in (0..=16).map(|step| f64::from(step) / 16.0) {
                writeln!(
                    self.xml,
                    r#"<stop offset="{fraction}" stop-color="{}"/>"#,
                    hex(bar.ramp.colour_at(fraction))
                )?;
            }
            writeln!(
                self.xml,
                r#"</linearGradient><rect y="{top}" width="{width}" height="{height}" fill="url(#ramp)"/>"#
            )?;
            for (tick, fraction) in bar.ticks.iter().zip([1.0, 0.5, 0.0]) {
                self.text(tick, [SWATCH_WIDTH, top + fraction * height], "")?;
            }
        }
        for (index, entry) in legend.entries.iter().enumerate() {
            let x = (index / layout.entries_per_column) as f32 * layout.column_width;
            let y = layout.entries_top + ((index % layout.entries_per_column) as f32 + 0.5) * LINE_HEIGHT;
            writeln!(
                self.xml,
                r#"<circle cx="{:.1}" cy="{y:.1}" r="5.5" fill="{}"/>"#,
                x + 7.0,
                hex(entry.colour)
            )?;
            self.text(&entry.name, [x + SWATCH_WIDTH, y], "")?;
        }
        writeln!(self.xml, "</g>")
    }

    /// Writes one line of text whose vertical middle is at `y`. The baseline is computed here, since not every
    /// editor supports `dominant-baseline`.
    fn text(&mut self, text: &str, [x, y]: [f32; 2], attributes: &str) -> Result {
        let baseline = y + 0.35 * TEXT_SIZE;
        writeln!(
            self.xml,
            r#"<text x="{x:.1}" y="{baseline:.1}"{attributes}>{}</text>"#,
            escaped(&shortened(text))
        )
    }
}
