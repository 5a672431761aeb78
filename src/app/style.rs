//! The window's light and dark themes, and the small widgets and frames that the panels and dialogs share.

use egui::{Color32, CornerRadius, FontId, Frame, Margin, RichText, Stroke, TextStyle, Theme, Ui};

use crate::figure::palette::Rgb;
use crate::project;
use crate::util::choice::Choice;
use crate::util::error::Error;

/// The blue of primary buttons and highlights, in both themes.
pub const ACCENT: Color32 = Color32::from_rgb(62, 116, 224);

/// Sets up both themes. Call it once, before the first frame.
pub fn install(egui: &egui::Context) {
    for theme in [Theme::Dark, Theme::Light] {
        egui.style_mut_of(theme, |style| {
            set_sizes(style);
            style.interaction.selectable_labels = false;
            set_visuals(&mut style.visuals, theme);
        });
    }
}

fn set_sizes(style: &mut egui::Style) {
    let font_sizes = [
        (TextStyle::Body, 14.0),
        (TextStyle::Button, 14.0),
        (TextStyle::Small, 12.5),
        (TextStyle::Heading, 18.0),
    ];
    for (text_style, size) in font_sizes {
        style.text_styles.insert(text_style, FontId::proportional(size));
    }
    style.spacing.item_spacing = [8.0, 6.0].into();
    style.spacing.button_padding = [9.0, 4.0].into();
    style.spacing.interact_size.y = 24.0;
    style.spacing.slider_rail_height = 5.0;
    style.spacing.scroll.floating_allocated_width = 10.0;
    // A list that goes on must show so, even while the pointer is elsewhere.
    style.spacing.scroll.dormant_handle_opacity = 0.5;
}

fn set_visuals(visuals: &mut egui::Visuals, theme: Theme) {
    let dark_or_light = |dark: u32, light: u32| {
        let rgb = if theme == Theme::Dark { dark } else { light };
        let [_, red, green, blue] = rgb.to_be_bytes();
        Color32::from_rgb(red, green, blue)
    };
    visuals.panel_fill = dark_or_light(0x1b1d23, 0xf4f5f7);
    visuals.window_fill = dark_or_light(0x23262e, 0xffffff);
    visuals.extreme_bg_color = dark_or_light(0x111318, 0xffffff);
    visuals.faint_bg_color = dark_or_light(0x22252c, 0xeceef1);
    visuals.weak_text_color = Some(dark_or_light(0xb0b7c4, 0x4d5562));
    visuals.error_fg_color = dark_or_light(0xff8b85, 0xb3261e);
    visuals.warn_fg_color = dark_or_light(0xf0b95a, 0x8a5a00);
    visuals.selection.bg_fill = dark_or_light(0x3461b8, 0xb9d0fb);
    visuals.selection.stroke.color = dark_or_light(0xffffff, 0x123a85);
    visuals.slider_trailing_fill = true;
    visuals.window_stroke = Stroke::new(1.0, dark_or_light(0x363a45, 0xd5d8de));
    visuals.window_corner_radius = CornerRadius::same(8);
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = dark_or_light(0x2c3039, 0xdcdfe4);
    widgets.noninteractive.fg_stroke.color = dark_or_light(0xe0e3ea, 0x1c2026);
    widgets.inactive.fg_stroke.color = dark_or_light(0xdfe2e8, 0x24282f);
    widgets.inactive.weak_bg_fill = dark_or_light(0x30343e, 0xe2e5ea);
    widgets.inactive.bg_fill = dark_or_light(0x3a3f4b, 0xd3d7de);
    widgets.hovered.weak_bg_fill = dark_or_light(0x3d424f, 0xd5d9e0);
    widgets.hovered.bg_fill = dark_or_light(0x484e5c, 0xc6cbd4);
    for widget in [&mut widgets.inactive, &mut widgets.hovered, &mut widgets.active, &mut widgets.open] {
        widget.corner_radius = CornerRadius::same(5);
    }
}

/// Switches to the theme that the user prefers.
pub fn use_theme(egui: &egui::Context, theme: project::Theme) {
    egui.set_theme(match theme {
        project::Theme::System => egui::ThemePreference::System,
        project::Theme::Light => egui::ThemePreference::Light,
        project::Theme::Dark => egui::ThemePreference::Dark,
    });
}

/// Converts a palette's colour to egui's type.
pub fn colour([red, green, blue]: Rgb) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// Allocates a clickable row of a list, and paints its highlight. The caller paints the contents into the returned
/// rectangle. `name` is the row's accessibility label.
pub fn list_row_ui(
    ui: &mut Ui,
    height: f32,
    name: &str,
    is_highlighted: bool,
) -> (egui::Rect, egui::Response) {
    let (area, response) =
        ui.allocate_exact_size(egui::vec2(ui.available_width(), height), egui::Sense::click());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::accesskit::Role::Button, true, name));
    if is_highlighted || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(area, 4.0, ui.visuals().widgets.inactive.weak_bg_fill);
    }
    (area, response)
}

/// Paints one line of text in `area`, truncated to fit, without adding a widget. Returns the text's rectangle.
pub fn paint_text(
    ui: &Ui,
    area: egui::Rect,
    align: egui::Align,
    text: impl Into<egui::WidgetText>,
) -> egui::Rect {
    paint_text_with(ui, ui.painter(), area, align, text)
}

/// Like `paint_text`, but with the given painter instead of the one of `ui`.
pub fn paint_text_with(
    ui: &Ui,
    painter: &egui::Painter,
    area: egui::Rect,
    align: egui::Align,
    text: impl Into<egui::WidgetText>,
) -> egui::Rect {
    let wrap = Some(egui::TextWrapMode::Truncate);
    let galley = text.into().into_galley(ui, wrap, area.width().max(0.0), TextStyle::Body);
    let text_area = egui::Align2([align, egui::Align::Center]).align_size_within_rect(galley.size(), area);
    painter.with_clip_rect(area.expand(1.0)).galley(text_area.min, galley, ui.visuals().text_color());
    text_area
}

/// Lays out `text` in as many lines of this width as it needs, for painting without a widget.
pub fn wrapped_text(ui: &Ui, text: impl Into<egui::WidgetText>, width: f32) -> std::sync::Arc<egui::Galley> {
    text.into().into_galley(ui, Some(egui::TextWrapMode::Wrap), width, TextStyle::Body)
}

/// A button with a menu that stays open when something in it is clicked, so that it can hold a form.
pub fn form_menu_ui(ui: &mut Ui, button: egui::Button<'_>, contents: impl FnOnce(&mut Ui)) -> egui::Response {
    let config = egui::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
    let (response, _) = egui::menu::MenuButton::from_button(button).config(config).ui(ui, contents);
    response
}

/// A single-line text field, which shows `hint` while it is empty.
pub fn text_field<'a>(text: &'a mut String, hint: &str, width: f32) -> egui::TextEdit<'a> {
    egui::TextEdit::singleline(text).hint_text(hint).desired_width(width).margin(egui::vec2(8.0, 4.0))
}

/// Whether the user has just pressed Enter in the text field.
pub fn enter_pressed_in(field: &egui::Response) -> bool {
    field.lost_focus() && field.ctx.input(|input| input.key_pressed(egui::Key::Enter))
}

/// The row of buttons at the bottom of a dialog, laid out from right to left.
pub fn dialog_buttons_ui(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    ui.add_space(8.0);
    ui.allocate_ui_with_layout(
        [ui.available_width(), 26.0].into(),
        egui::Layout::right_to_left(egui::Align::Center),
        contents,
    );
}

/// The frame of a panel at an edge of the window.
pub fn panel_frame(ui: &Ui) -> Frame {
    Frame::new().fill(ui.visuals().panel_fill).inner_margin(Margin::symmetric(14, 10))
}

/// The frame of a card, which stands out from the map or the panel behind it.
pub fn card_frame(ui: &Ui) -> Frame {
    Frame::window(ui.style()).inner_margin(12).shadow(egui::Shadow::NONE)
}

/// Shows a modal dialog with `title` as its heading.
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

/// A button in the accent colour, for the action that the user most likely wants.
pub fn primary_button(text: &str) -> egui::Button<'_> {
    egui::Button::new(RichText::new(text).color(Color32::WHITE)).fill(ACCENT)
}

/// The heading of a section of a panel, in small capitals.
pub fn section_ui(ui: &mut Ui, title: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(title.to_uppercase()).small().weak().extra_letter_spacing(0.8));
}

/// An explanation in small, weak text that wraps.
pub fn hint_ui(ui: &mut Ui, text: impl Into<String>) {
    ui.add(egui::Label::new(RichText::new(text).small().weak()).wrap());
}

/// A combo box of all the values of `T`. `name` is its id and its accessibility label.
pub fn choice_ui<T: Choice>(ui: &mut Ui, name: &str, value: &mut T) {
    choice_among_ui(ui, name, value, T::ALL, 96.0);
}

/// A combo box of the given `options`. `name` is its id and its accessibility label.
pub fn choice_among_ui<T: Choice>(ui: &mut Ui, name: &str, value: &mut T, options: &[T], width: f32) {
    let menu =
        egui::ComboBox::from_id_salt(name).selected_text(value.name()).width(width).show_ui(ui, |ui| {
            for &option in options {
                ui.selectable_value(value, option, option.name());
            }
        });
    menu.response.accessible_name(name);
}

/// An error's message as a sentence, with a capital letter and a full stop.
pub fn error_sentence(error: &Error) -> String {
    let message = error.to_string();
    // Only a plain lower-case word is capitalised. A message may also begin with a name, whose case matters.
    match message.split_once(' ') {
        Some((word, rest)) if word.bytes().all(|letter| letter.is_ascii_lowercase()) && !word.is_empty() => {
            format!("{}{} {rest}.", word[..1].to_uppercase(), &word[1..])
        }
        _ => message + ".",
    }
}

/// Shows an error as a sentence, in the error colour.
pub fn error_ui(ui: &mut Ui, error: &Error) {
    ui.colored_label(ui.visuals().error_fg_color, error_sentence(error));
}
