//! The options in the dialog that writes a figure: its title, size, text size and background, with a preview.

use egui::{ColorImage, DragValue, Rect, Sense, TextureHandle, Ui, Vec2, vec2};

use crate::app::style;
use crate::engine::BackgroundValue;
use crate::figure::{MAX_VECTOR_POINTS, PageOptions, PagePreset, PointColour};
use crate::linalg::Matrix;
use crate::session::Session;
use crate::util::by_address::ByAddress;
use crate::util::text::format_count;

/// The preview is drawn again when any of these changes.
#[derive(Clone, PartialEq)]
struct PreviewKey {
    page: PageOptions,
    positions: ByAddress<Matrix>,
    /// The colours of each panel.
    colours: Vec<ByAddress<Vec<PointColour>>>,
}

/// The page that the user has chosen, and its preview.
pub struct FigureOptions {
    pub page: PageOptions,
    preview: BackgroundValue<PreviewKey, ColorImage>,
    texture: Option<TextureHandle>,
}

impl FigureOptions {
    pub fn new(title: String) -> Self {
        Self {
            page: PageOptions::new(title, PagePreset::default()),
            preview: BackgroundValue::default(),
            texture: None,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, is_svg: bool) {
        self.preview_ui(ui, session);
        ui.horizontal(|ui| {
            ui.add(style::text_field(&mut self.page.title, "Title", 220.0)).accessible_name("Title");
            let [width, height] = &mut self.page.pixels;
            side_length_ui(ui, "Width", width);
            ui.weak("×");
            side_length_ui(ui, "Height", height);
            ui.weak("pixels");
            ui.checkbox(&mut self.page.is_dark, "Dark");
        });
        ui.horizontal(|ui| {
            for (preset, name) in
                [(PagePreset::Screen, "Screen"), (PagePreset::Slide, "Slide"), (PagePreset::Paper, "Paper")]
            {
                let page = PageOptions {
                    is_dark: self.page.is_dark,
                    ..PageOptions::new(self.page.title.clone(), preset)
                };
                if ui.add(egui::Button::new(name).selected(page == self.page)).clicked() {
                    self.page = page;
                }
            }
            ui.add_space(8.0);
            let text_size = egui::Slider::new(&mut self.page.text_size, PageOptions::TEXT_SIZES);
            ui.add(text_size.max_decimals(2).text("Text size"));
        });
        if is_svg {
            let limit = format_count(MAX_VECTOR_POINTS);
            style::hint_ui(
                ui,
                format!("Text stays editable. Above {limit} points, the points become an image."),
            );
        }
    }

    /// Shows the figure scaled to fit the dialog. It is drawn in the background, at the screen's resolution.
    fn preview_ui(&mut self, ui: &mut Ui, session: &Session) {
        let height = (ui.ctx().content_rect().height() - 370.0).clamp(120.0, 390.0);
        let (available, _) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
        let page_size = Vec2::from(self.page.pixels.map(|side| side as f32));
        let size = page_size * (available.size() / page_size).min_elem();
        let pixels = [size.x, size.y].map(|side| (side * ui.pixels_per_point()).round().max(1.0) as u32);
        let Some(figure) = session.figure(PageOptions { pixels, ..self.page.clone() }) else { return };

        let key = PreviewKey {
            page: figure.page.clone(),
            positions: ByAddress::from_arc(&figure.positions),
            colours: figure.panels.iter().map(|panel| ByAddress::from_arc(&panel.point_colours)).collect(),
        };
        let has_arrived = self.preview.request(key, &session.context.wake, move |_, _| {
            Ok(ColorImage::from_rgba_premultiplied(pixels.map(|side| side as usize), figure.image()?.data()))
        });
        if has_arrived && let Some((_, image)) = self.preview.last() {
            self.texture =
                Some(ui.ctx().load_texture("preview", ColorImage::clone(image), Default::default()));
        }
        let area = Rect::from_center_size(available.center(), size);
        if let Some(texture) = &self.texture {
            egui::Image::new(texture).paint_at(ui, area);
        }
        ui.painter().rect_stroke(area, 0.0, ui.visuals().window_stroke, egui::StrokeKind::Outside);
    }
}

fn side_length_ui(ui: &mut Ui, name: &str, pixels: &mut u32) {
    let field = DragValue::new(pixels).range(PageOptions::SIDE_RANGE).speed(10).update_while_editing(false);
    ui.add(field).accessible_name(name);
}
