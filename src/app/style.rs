//! The look of the window, in light and dark, and the few widgets that carry it.

use egui::{Color32, CornerRadius, FontId, Frame, Margin, RichText, Stroke, TextStyle, Theme, Ui};

use crate::figure::palette::Rgb;
use crate::project;
use crate::util::choice::Choice;

pub const ACCENT: Color32 = Color32::from_rgb(62, 116, 224);

pub fn install(egui: &egui::Context) {
    for theme in [Theme::Dark, Theme::Light] {
        egui.style_mut_of(theme, |style| {
            let sizes = [
                (TextStyle::Body, 13.5),
                (TextStyle::Button, 13.5),
                (TextStyle::Small, 11.5),
                (TextStyle::Heading, 18.0),
            ];
            style.text_styles.extend(sizes.map(|(text, size)| (text, FontId::proportional(size))));
            style.spacing.item_spacing = [8.0, 6.0].into();
            style.spacing.button_padding = [9.0, 4.0].into();
            style.spacing.interact_size.y = 24.0;
            style.spacing.slider_rail_height = 5.0;
            style.spacing.scroll.floating_allocated_width = 10.0;
            style.interaction.selectable_labels = false;

            let pick = |dark: u32, light: u32| {
                let [_, red, green, blue] = if theme == Theme::Dark { dark } else { light }.to_be_bytes();
                Color32::from_rgb(red, green, blue)
            };
            let visuals = &mut style.visuals;
            visuals.panel_fill = pick(0x1b1d23, 0xf4f5f7);
            visuals.window_fill = pick(0x23262e, 0xffffff);
            visuals.extreme_bg_color = pick(0x111318, 0xffffff);
            visuals.faint_bg_color = pick(0x22252c, 0xeceef1);
            visuals.weak_text_color = Some(pick(0x9097a5, 0x626a78));
            visuals.error_fg_color = pick(0xff8b85, 0xb3261e);
            visuals.warn_fg_color = pick(0xf0b95a, 0x8a5a00);
            visuals.selection.bg_fill = pick(0x3461b8, 0xb9d0fb);
            visuals.selection.stroke.color = pick(0xffffff, 0x123a85);
            visuals.slider_trailing_fill = true;
            visuals.window_stroke = Stroke::new(1.0, pick(0x363a45, 0xd5d8de));
            visuals.window_corner_radius = CornerRadius::same(8);
            let widgets = &mut visuals.widgets;
            widgets.noninteractive.bg_stroke.color = pick(0x2c3039, 0xdcdfe4);
            widgets.noninteractive.fg_stroke.color = pick(0xd3d7df, 0x24282f);
            widgets.inactive.fg_stroke.color = pick(0xdfe2e8, 0x24282f);
            (widgets.inactive.weak_bg_fill, widgets.inactive.bg_fill) =
                (pick(0x30343e, 0xe2e5ea), pick(0x3a3f4b, 0xd3d7de));
            (widgets.hovered.weak_bg_fill, widgets.hovered.bg_fill) =
                (pick(0x3d424f, 0xd5d9e0), pick(0x484e5c, 0xc6cbd4));
            for widget in
                [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open]
            {
                widget.corner_radius = CornerRadius::same(5);
            }
        });
    }
}

pub fn use_theme(egui: &egui::Context, theme: project::Theme) {
    egui.set_theme(match theme {
        project::Theme::System => egui::ThemePreference::System,
        project::Theme::Light => egui::ThemePreference::Light,
        project::Theme::Dark => egui::ThemePreference::Dark,
    });
}

pub fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// A line of a list that can be clicked. The caller paints what it holds.
pub fn list_line_ui(ui: &mut Ui, height: f32, name: &str, is_lit: bool) -> (egui::Rect, egui::Response) {
    let (area, response) =
        ui.allocate_exact_size(egui::vec2(ui.available_width(), height), egui::Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, name));
    if is_lit || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(area, 4.0, ui.visuals().widgets.inactive.weak_bg_fill);
    }
    (area, response)
}

/// One line of text in `area`, cut to fit, with no widget. Returns where it lies.
pub fn paint_line(ui: &Ui, area: egui::Rect, side: egui::Align, text: RichText) -> egui::Rect {
    paint_line_with(ui, ui.painter(), area, side, text)
}

pub fn paint_line_with(
    ui: &Ui,
    painter: &egui::Painter,
    area: egui::Rect,
    side: egui::Align,
    text: RichText,
) -> egui::Rect {
    let wrap = Some(egui::TextWrapMode::Truncate);
    let line = egui::WidgetText::from(text).into_galley(ui, wrap, area.width().max(0.0), TextStyle::Body);
    let place = egui::Align2([side, egui::Align::Center]).align_size_within_rect(line.size(), area);
    painter.with_clip_rect(area.expand(1.0)).galley(place.min, line, ui.visuals().text_color());
    place
}

/// A menu that a click inside leaves open.
pub fn form_menu_ui(ui: &mut Ui, button: egui::Button<'_>, contents: impl FnOnce(&mut Ui)) -> egui::Response {
    let config = egui::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    egui::menu::MenuButton::from_button(button).config(config).ui(ui, contents).0
}

pub fn text_field<'a>(text: &'a mut String, hint: &str, width: f32) -> egui::TextEdit<'a> {
    egui::TextEdit::singleline(text).hint_text(hint).desired_width(width).margin(egui::vec2(8.0, 4.0))
}

pub fn was_entered(field: &egui::Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}

/// A row of buttons at a dialog's foot, from the right.
pub fn buttons_ui(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.add_space(8.0);
    ui.allocate_ui_with_layout(
        [ui.available_width(), 26.0].into(),
        egui::Layout::right_to_left(egui::Align::Center),
        contents,
    );
}

pub fn panel(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(14, 10))
}

pub fn floating(ui: &Ui) -> Frame {
    Frame::window(ui.style()).inner_margin(12).shadow(egui::Shadow::NONE)
}

pub fn modal<T>(
    egui: &egui::Context,
    title: &str,
    contents: impl FnOnce(&mut Ui) -> T,
) -> egui::ModalResponse<T> {
    egui::Modal::new(egui::Id::unique(title))
        .frame(Frame::window(&egui.global_style()).inner_margin(20))
        .show(egui, |ui| {
            ui.set_width(520.0);
            ui.label(RichText::new(title).heading().strong());
            ui.add_space(6.0);
            contents(ui)
        })
}

pub fn primary_button(text: &str) -> egui::Button<'_> {
    egui::Button::new(RichText::new(text).color(Color32::WHITE)).fill(ACCENT)
}

pub fn section_ui(ui: &mut Ui, title: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(title.to_uppercase()).small().weak().extra_letter_spacing(0.8));
}

pub fn hint_ui(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap());
}

pub fn choice_ui<T: Choice>(ui: &mut Ui, name: &str, value: &mut T) {
    choice_among_ui(ui, name, value, T::ALL, 96.0);
}

pub fn choice_among_ui<T: Choice>(ui: &mut Ui, name: &str, value: &mut T, among: &[T], width: f32) {
    let menu =
        egui::ComboBox::from_id_salt(name).selected_text(value.name()).width(width).show_ui(ui, |ui| {
            for &option in among {
                ui.selectable_value(value, option, option.name());
            }
        });
    menu.response.accessible_name(name);
}

/// An error's message, begun with a capital and ended with a full stop.
pub fn sentence(error: &crate::util::error::Error) -> String {
    let message = error.to_string();
    // A message may begin with a name, whose case matters.
    match message.split_once(' ') {
        Some((word, rest)) if word.bytes().all(|letter| letter.is_ascii_lowercase()) && !word.is_empty() => {
            format!("{}{} {rest}.", word[..1].to_uppercase(), &word[1..])
        }
        _ => message + ".",
    }
}

pub fn error_ui(ui: &mut Ui, error: &crate::util::error::Error) {
    ui.colored_label(ui.visuals().error_fg_color, sentence(error));
}
