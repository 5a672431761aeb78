//! Playback: the buttons, and a timeline that is also the loss curve.

use egui::{
    Align2, Color32, Pos2, Rect, Response, RichText, Sense, Shape, Stroke, TextStyle, Ui, WidgetInfo, pos2,
    vec2,
};

use crate::app::command::{Command, CommandUi, DocumentCommand, PlaybackCommand};
use crate::app::style;
use crate::project::MapOrigin;
use crate::session::{EpochCount, Run, RunStatus, Session};

const TIMELINE_HEIGHT: f32 = 48.0;

pub fn ui(ui: &mut Ui, session: &Session, commands: &mut Vec<Command>) {
    let run = &session.run();
    if let RunStatus::Stored(map) = &run.status {
        let summary = map.config.summary();
        let (button, remark) = match &map.origin {
            MapOrigin::File(names) => {
                (style::primary_button("Compute a new map"), format!("Showing {names} from the file."))
            }
            MapOrigin::Fresh => (egui::Button::new("Restart"), format!("Made earlier, with {summary}.")),
            MapOrigin::Aligned => (
                egui::Button::new("Restart"),
                format!("Made with {summary}, and turned to match the last map."),
            ),
            MapOrigin::Continued => {
                (egui::Button::new("Restart"), format!("Continued from another map, with {summary}."))
            }
            MapOrigin::Unfinished => {
                (style::primary_button("Restart"), format!("Left unfinished, with {summary}."))
            }
        };
        ui.horizontal(|ui| {
            DocumentCommand::Restart.attach(ui.add(button), commands);
            ui.add(egui::Label::new(remark).truncate());
        });
        return;
    }
    ui.horizontal(|ui| {
        let play = if run.is_playing() { Icon::Pause } else { Icon::Play };
        let buttons = [
            (PlaybackCommand::StepBack, Icon::Back),
            (PlaybackCommand::PlayOrPause, play),
            (PlaybackCommand::StepForward, Icon::Forward),
            (PlaybackCommand::SkipToEnd, Icon::End),
        ];
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.x = 3.0;
            for (command, icon) in buttons {
                let button = icon.button_ui(ui).accessible_name(command.label().text);
                command.attach(button, commands);
            }
        });
        DocumentCommand::Restart.button_ui(ui, commands);
        PlaybackCommand::Stop.attach(
            ui.add_enabled(run.is_working(), egui::Button::new(PlaybackCommand::Stop.label().text)),
            commands,
        );
        let EpochCount { computed: newest, total: epochs } = run.epoch_count();
        if epochs > 0 {
            ui.label(format!("Epoch {} of {epochs}", run.playhead.round()));
        }
        let remark = match run.status {
            RunStatus::Stopped if newest < epochs => "Stopped early.",
            _ if run.is_continued => "Continued from the last map. Restart for the repeatable one.",
            _ => "",
        };
        ui.add(egui::Label::new(RichText::new(remark).small().weak()).truncate());
    });
    timeline_ui(ui, run, commands);
}

fn timeline_ui(ui: &mut Ui, run: &Run, commands: &mut Vec<Command>) {
    let (area, response) =
        ui.allocate_exact_size(vec2(ui.available_width(), TIMELINE_HEIGHT), Sense::click_and_drag());
    response.widget_info(|| WidgetInfo::slider(true, run.playhead.into(), "Timeline"));
    let (painter, visuals, track) = (ui.painter(), ui.visuals(), area.shrink2(vec2(8.0, 6.0)));
    painter.rect_filled(area, 5.0, visuals.extreme_bg_color);

    let (losses, epochs) = {
        let timeline = run.timeline.lock();
        (
            timeline.frames.iter().map(|frame| (frame.epoch as f32, frame.loss)).collect::<Vec<_>>(),
            timeline.epochs.max(1) as f32,
        )
    };
    let Some(&(_, loss)) = losses.iter().rfind(|(epoch, _)| *epoch <= run.playhead) else { return };
    let (low, high) =
        losses.iter().fold((loss, loss), |(low, high), &(_, loss)| (low.min(loss), high.max(loss)));
    let x_of = |epoch: f32| track.left() + track.width() * epoch / epochs;
    let point = |&(epoch, loss): &(f32, f32)| {
        pos2(x_of(epoch), track.bottom() - track.height() * (loss - low) / (high - low).max(1e-6))
    };
    let curve: Vec<Pos2> = losses.iter().map(point).collect();

    let played = Rect::from_x_y_ranges(area.left()..=x_of(run.playhead), area.y_range());
    painter.with_clip_rect(played).rect_filled(area, 5.0, style::ACCENT.gamma_multiply(0.14));
    painter.line(curve.clone(), Stroke::new(1.2, visuals.weak_text_color().gamma_multiply(0.6)));
    painter.with_clip_rect(played).line(curve, Stroke::new(1.6, style::ACCENT));
    painter.vline(played.right(), area.y_range(), Stroke::new(2.0, visuals.strong_text_color()));
    painter.text(
        track.right_top() - vec2(6.0, 0.0),
        Align2::RIGHT_TOP,
        format!("loss {loss:.3}"),
        TextStyle::Small.resolve(ui.style()),
        visuals.weak_text_color(),
    );

    if let Some(pointer) = response.interact_pointer_pos() {
        commands.push(PlaybackCommand::Seek((pointer.x - track.left()) / track.width() * epochs).into());
    }
    response.on_hover_cursor(egui::CursorIcon::ResizeHorizontal);
}

/// Drawn, since no font can be relied on to have these.
#[derive(Clone, Copy)]
enum Icon {
    Back,
    Play,
    Pause,
    Forward,
    End,
}

impl Icon {
    fn button_ui(self, ui: &mut Ui) -> Response {
        let response = ui.add(egui::Button::new("").min_size(vec2(32.0, 24.0)));
        let (centre, colour): (Pos2, Color32) =
            (response.rect.center(), ui.style().interact(&response).text_color());
        let triangle = |base: f32, tip: f32| {
            Shape::convex_polygon(
                vec![centre + vec2(base, -5.0), centre + vec2(tip, 0.0), centre + vec2(base, 5.0)],
                colour,
                Stroke::NONE,
            )
        };
        let bar = |x: f32| {
            Shape::rect_filled(Rect::from_center_size(centre + vec2(x, 0.0), vec2(2.5, 10.0)), 0.5, colour)
        };
        ui.painter().extend(match self {
            Self::Back => vec![triangle(1.0, -6.0), bar(4.0)],
            Self::Play => vec![triangle(-3.5, 5.5)],
            Self::Pause => vec![bar(-2.5), bar(2.5)],
            Self::Forward => vec![bar(-4.0), triangle(-1.0, 6.0)],
            Self::End => vec![triangle(-7.5, -1.0), triangle(-1.5, 5.0), bar(6.0)],
        });
        response
    }
}
