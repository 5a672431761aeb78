//! What is drawn over the points: names, the clicked row with its neighbours, and the row pointed at.

use egui::{Align2, FontId, Pos2, Rect, Stroke, Ui, vec2};
use egui_plot::{PlotPoint, PlotTransform};

use super::points;
use crate::app::style;
use crate::figure::palette;
use crate::session::{DisplayFrame, Pane, Session};
use crate::util::text::truncate_line;

const NAME_LETTERS: usize = 32;
/// For disconnected rows. More would hide the map.
const MOST_CROSSES: usize = 2000;
const SPECK_RADIUS: f32 = 1.2;

pub fn ui(
    ui: &Ui,
    transform: &PlotTransform,
    pane: Pane,
    picture: &DisplayFrame,
    session: &Session,
    pointed: Option<usize>,
) {
    let (painter, visuals) = (ui.painter_at(*transform.frame()), ui.visuals());
    let (ink, paper) = (visuals.strong_text_color(), visuals.extreme_bg_color);
    let place_of = |point: usize| {
        let [x, y] = picture.point(point);
        transform.position_from_point(&PlotPoint::new(x, y))
    };
    if let Some(names) = session.derived.colours.names(pane, &picture.rows) {
        let galley = |name: &str| {
            painter.layout_no_wrap(truncate_line(name, NAME_LETTERS), FontId::proportional(13.0), ink)
        };
        let padding = vec2(10.0, 3.0);
        for (entry, centre) in
            names.place_names(|point| place_of(point).into(), |name| (galley(name).size() + padding).into())
        {
            let galley = galley(&entry.name);
            let tag = Rect::from_center_size(centre.into(), galley.size() + padding);
            painter.rect(
                tag,
                5.0,
                paper.gamma_multiply(0.78),
                Stroke::new(1.0, style::colour(entry.colour)),
                egui::StrokeKind::Inside,
            );
            painter.galley(Align2::CENTER_CENTER.anchor_size(tag.center(), galley.size()).min, galley, ink);
        }
    }

    let radius = points::radius(picture, &session.document.view.point_style, transform);
    let place_of_row = |row: usize| picture.rows.matrix_row(row).map(place_of);
    for ends in session
        .derived
        .checks
        .tears()
        .filter(|_| pane == Pane::Main)
        .into_iter()
        .flat_map(|tears| tears.iter())
    {
        if let [Some(from), Some(to)] = ends.map(place_of_row) {
            painter.line_segment([from, to], Stroke::new(1.0, ink.gamma_multiply(0.45)));
        }
    }
    let map = if pane == Pane::Main { session.document.shown().map.clone() } else { None };
    for place in map
        .iter()
        .flat_map(|map| map.disconnected.iter().take(MOST_CROSSES))
        .filter_map(|&row| place_of_row(row as usize))
    {
        for arm in [vec2(3.5, 3.5), vec2(3.5, -3.5)] {
            painter.line_segment([place - arm, place + arm], Stroke::new(1.3, visuals.warn_fg_color));
        }
    }
    // A few selected specks would be lost among a million.
    for row in
        session.selection().rows_if_few().iter().map(|&row| row as usize).filter(|_| radius < SPECK_RADIUS)
    {
        let colour = style::colour(
            session.derived.colours.colouring().map_or(palette::DEFAULT, |colouring| colouring.colours[row]),
        );
        place_of_row(row)
            .map(|place| painter.circle(place, 2.0 * SPECK_RADIUS, colour, Stroke::new(1.0, ink)));
    }
    let radius = radius.max(1.5);
    let ring = |place: Pos2, gap: f32, width: f32| {
        painter.circle_stroke(place, radius + gap, Stroke::new(width + 2.0, paper.gamma_multiply(0.7)));
        painter.circle_stroke(place, radius + gap, Stroke::new(width, ink));
    };
    if let Some(own) = session.view.focused_row.and_then(place_of_row) {
        let nearest = session.derived.nearest.current().and_then(Result::ok).into_iter().flatten();
        for other in nearest.filter_map(|&(row, _)| place_of_row(row as usize)) {
            painter.line_segment([own, other], Stroke::new(1.0, ink.gamma_multiply(0.5)));
            ring(other, 1.0, 1.0);
        }
        ring(own, 4.0, 2.5);
    }
    session.derived.lens.row().and_then(place_of_row).into_iter().for_each(|place| ring(place, 4.0, 2.5));
    pointed.and_then(place_of_row).into_iter().for_each(|place| ring(place, 3.0, 1.5));
}
