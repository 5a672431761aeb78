//! A figure's title, size and paper, with a preview.

use egui::{ColorImage, DragValue, Rect, Sense, TextureHandle, Ui, vec2};

use crate::app::style;
use crate::engine::BackgroundValue;
use crate::figure::{MAX_VECTOR_POINTS, PageOptions, PointColour};
use crate::linalg::Matrix;
use crate::session::Session;
use crate::util::by_address::ByAddress;
use crate::util::text::format_count;

type PreviewKey = (PageOptions, ByAddress<Matrix>, ByAddress<Vec<PointColour>>);

pub struct FigureOptions {
    pub page: PageOptions,
    preview: BackgroundValue<PreviewKey, ColorImage>,
    texture: Option<TextureHandle>,
}

impl FigureOptions {
    pub fn new(title: String) -> Self {
        Self {
            page: PageOptions { title, pixels: PageOptions::DEFAULT_PIXELS, is_dark: false },
            preview: BackgroundValue::default(),
            texture: None,
        }
    }

    pub fn ui(&mut self, ui: &mut Ui, session: &Session, is_svg: bool) {
        self.preview_ui(ui, session);
        ui.horizontal(|ui| {
            ui.add(style::text_field(&mut self.page.title, "Title", 220.0)).accessible_name("Title");
            for (side, (name, after)) in
                self.page.pixels.iter_mut().zip([("Width", "×"), ("Height", "pixels")])
            {
                ui.add(
                    DragValue::new(side).range(PageOptions::SIDE_RANGE).speed(10).update_while_editing(false),
                )
                .accessible_name(name);
                ui.weak(after);
            }
            ui.checkbox(&mut self.page.is_dark, "Dark");
        });
        if is_svg {
            style::hint_ui(
                ui,
                format!(
                    "Text stays editable. Above {} points, the points become an image.",
                    format_count(MAX_VECTOR_POINTS)
                ),
            );
        }
    }

    fn preview_ui(&mut self, ui: &mut Ui, session: &Session) {
        let height = (ui.ctx().content_rect().height() - 330.0).clamp(120.0, 390.0);
        let room = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover()).0;
        let size = egui::Vec2::from(self.page.pixels.map(|side| side as f32));
        let size = size * (room.size() / size).min_elem();
        let pixels = [size.x, size.y].map(|side| (side * ui.pixels_per_point()).round().max(1.0) as u32);
        let Some(figure) = session.figure(PageOptions { pixels, ..self.page.clone() }) else { return };
        let is_fresh = self.preview.request(
            (
                figure.page.clone(),
                ByAddress::from_arc(&figure.positions),
                ByAddress::from_arc(&figure.point_colours),
            ),
            &session.context.wake,
            move |_, _| {
                Ok(ColorImage::from_rgba_premultiplied(
                    pixels.map(|side| side as usize),
                    figure.image()?.data(),
                ))
            },
        );
        if let Some((_, image)) = self.preview.last().filter(|_| is_fresh) {
            self.texture =
                Some(ui.ctx().load_texture("preview", ColorImage::clone(image), Default::default()));
        }
        let place = Rect::from_center_size(room.center(), size);
        self.texture.iter().for_each(|texture| egui::Image::new(texture).paint_at(ui, place));
        ui.painter().rect_stroke(place, 0.0, ui.visuals().window_stroke, egui::StrokeKind::Outside);
    }
}
