//! A figure's parts as SVG. Text stays text, so that it can be edited.

use std::fmt::{Result, Write};

use base64::Engine;

use super::layout::{BAR, FigureLayout, INDENT, LINE, MARGIN, TEXT_SIZE, TITLE_SIZE, text_width};
use super::palette::Rgb;
use super::{Disc, FAR_RIM, Legend, Marker, NamePlacer, PageOptions};

const FONTS: [&str; 4] = ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"];
const MOST_LETTERS: usize = 48;

pub fn shortened(name: &str) -> String {
    crate::util::text::clipped(name, MOST_LETTERS)
}

fn escaped(text: &str) -> String {
    // XML has no way to hold these.
    let text =
        text.replace(|letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub struct Svg<'a> {
    text: String,
    page: &'a PageOptions,
    layout: &'a FigureLayout,
}

impl<'a> Svg<'a> {
    pub fn new(page: &'a PageOptions, layout: &'a FigureLayout) -> Self {
        let ([width, height], [units_wide, units_high]) = (page.pixels, layout.page);
        let (fonts, ink) = (FONTS.join(", "), hex(page.ink()));
        let text = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {units_wide} {units_high}\" font-family=\"{fonts}, sans-serif\" font-size=\"{TEXT_SIZE}\" fill=\"{ink}\">\n"
        );
        Self { text, page, layout }
    }

    pub fn finish(self) -> String {
        self.text + "</svg>\n"
    }

    pub fn paper(&mut self) -> Result {
        writeln!(
            self.text,
            r#"<rect id="paper" width="100%" height="100%" fill="{}"/>"#,
            hex(self.page.paper())
        )
    }

    pub fn discs(&mut self, discs: impl Iterator<Item = Disc>, radius: f32) -> Result {
        writeln!(self.text, r#"<g id="points">"#)?;
        for Disc { centre: [x, y], colour, opacity } in discs {
            let colour = hex(colour);
            writeln!(
                self.text,
                r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius:.2}" fill="{colour}" fill-opacity="{opacity:.2}"/>"#
            )?;
        }
        writeln!(self.text, "</g>")
    }

    pub fn markers(&mut self, markers: &[Marker]) -> Result {
        if markers.is_empty() {
            return Ok(());
        }
        let (reach, ink) = (Marker::reach(markers.len()), self.page.ink());
        writeln!(self.text, r#"<g id="added">"#)?;
        for marker in [false, true]
            .into_iter()
            .flat_map(|is_far| markers.iter().filter(move |marker| marker.is_far == is_far))
        {
            let ([x, y], colour) = (self.layout.page_from_map(marker.place), hex(marker.colour));
            let (rim, width) = if marker.is_far { (hex(FAR_RIM), 1.8) } else { (hex(ink), 0.7) };
            if self.layout.frames([x, y]) {
                let (left, right, top, bottom) = (x - reach, x + reach, y - reach, y + reach);
                writeln!(
                    self.text,
                    r#"<path d="M{left:.2} {y:.2} {x:.2} {top:.2} {right:.2} {y:.2} {x:.2} {bottom:.2}Z" fill="{colour}" stroke="{rim}" stroke-width="{width}"/>"#
                )?;
            }
        }
        writeln!(self.text, "</g>")
    }

    /// Over the whole page.
    pub fn image(&mut self, png: &[u8]) -> Result {
        let ([width, height], data) = (self.layout.page, base64::prelude::BASE64_STANDARD.encode(png));
        writeln!(
            self.text,
            r#"<image id="points" width="{width}" height="{height}" xlink:href="data:image/png;base64,{data}"/>"#
        )
    }

    pub fn title(&mut self, title: &str) -> Result {
        let y = MARGIN + TITLE_SIZE;
        let size = TITLE_SIZE
            * ((self.layout.page[0] - 2.0 * MARGIN) / (1.1 * text_width(title, TITLE_SIZE))).min(1.0);
        writeln!(
            self.text,
            r#"<text id="title" x="{MARGIN}" y="{y}" font-size="{size:.1}" font-weight="bold">{}</text>"#,
            escaped(title)
        )
    }

    pub fn names(&mut self, names: &NamePlacer, points: &[[f32; 2]]) -> Result {
        let (layout, paper) = (self.layout, hex(self.page.paper()));
        writeln!(
            self.text,
            r#"<g id="names" text-anchor="middle" font-weight="bold" stroke="{paper}" stroke-width="3" stroke-linejoin="round" paint-order="stroke">"#
        )?;
        let size_of = |name: &str| [1.1 * text_width(&shortened(name), TEXT_SIZE), 1.2 * TEXT_SIZE];
        for (entry, [x, y]) in names.placed(|point| layout.page_from_map(points[point]), size_of) {
            if layout.frames([x, y]) {
                let reach = size_of(&entry.name)[0] / 2.0;
                let x = x.max(reach).min(layout.frame[0][0] + layout.frame[1][0] + MARGIN - reach);
                self.words(&entry.name, [x, y], "")?;
            }
        }
        writeln!(self.text, "</g>")
    }

    pub fn legend(&mut self, legend: &Legend) -> Result {
        let places = &self.layout.legend;
        let ([x, y], zoom) = (places.corner, places.zoom);
        writeln!(self.text, r#"<g id="legend" transform="translate({x:.1} {y:.1}) scale({zoom:.3})">"#)?;
        self.words(&legend.title, [0.0, LINE / 2.0], r#" font-weight="bold""#)?;
        if let Some(bar) = &legend.bar {
            let (top, [width, height]) = (1.75 * LINE, BAR);
            writeln!(self.text, r#"<linearGradient id="ramp" x1="0" y1="1" x2="0" y2="0">"#)?;
            for share in (0..=16).map(|step| f64::from(step) / 16.0) {
                writeln!(self.text, r#"<stop offset="{share}" stop-color="{}"/>"#, hex(bar.ramp.at(share)))?;
            }
            writeln!(
                self.text,
                r#"</linearGradient><rect y="{top}" width="{width}" height="{height}" fill="url(#ramp)"/>"#
            )?;
            for (tick, share) in bar.ticks.iter().zip([1.0, 0.5, 0.0]) {
                self.words(tick, [INDENT, top + share * height], "")?;
            }
        }
        for (index, entry) in legend.entries.iter().enumerate() {
            let x = (index / places.lines) as f32 * places.column_width;
            let y = places.entries_top + ((index % places.lines) as f32 + 0.5) * LINE;
            writeln!(
                self.text,
                r#"<circle cx="{:.1}" cy="{y:.1}" r="5.5" fill="{}"/>"#,
                x + 7.0,
                hex(entry.colour)
            )?;
            self.words(&entry.name, [x + INDENT, y], "")?;
        }
        writeln!(self.text, "</g>")
    }

    /// `y` is the line's middle. Not every editor knows `dominant-baseline`.
    fn words(&mut self, words: &str, [x, y]: [f32; 2], attributes: &str) -> Result {
        let baseline = y + 0.35 * TEXT_SIZE;
        writeln!(
            self.text,
            r#"<text x="{x:.1}" y="{baseline:.1}"{attributes}>{}</text>"#,
            escaped(&shortened(words))
        )
    }
}
