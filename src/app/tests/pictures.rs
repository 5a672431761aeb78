//! Seeing rows as pictures: in tooltips, lists, the gallery and on the map. Also long texts, which wrap.

use egui::{MouseWheelSource, MouseWheelUnit, TouchPhase};
use egui_kittest::kittest::NodeT;
use image::{Rgb, RgbImage};

use super::*;
use crate::app::pictures::ThumbnailCache;
use crate::session::{RowList, ViewCommand};
use crate::table::pictures::PictureColumn;

/// Row `r` has the picture `r % 3`, which is all of one colour. No theme or palette has these colours.
const COLOURS: [[u8; 3]; 3] = [[255, 0, 0], [0, 255, 0], [0, 0, 255]];
/// In `pictured.csv`, this row of group a has the label b, and the next names a file that is not there.
const MISLABELLED_ROW: usize = 30;
const ROW_WITHOUT_FILE: usize = 31;

impl Window {
    fn write_pictures(&self) {
        for (group, colour) in ["a", "b", "c"].into_iter().zip(COLOURS) {
            std::fs::create_dir_all(self.path("photos").join(group)).unwrap();
            let path = self.path(&format!("photos/{group}/1.png"));
            RgbImage::from_pixel(120, 120, Rgb(colour)).save(path).unwrap();
        }
    }

    /// A finished map of `groups.csv` with a column of paths. The last row is a copy of the first.
    fn with_pictured_groups() -> Self {
        let mut window = Self::new(Backend::Cpu);
        window.write_pictures();
        let text = groups_csv(3 * ROWS);
        let mut lines: Vec<String> = text.lines().skip(1).map(String::from).collect();
        lines[MISLABELLED_ROW] = lines[MISLABELLED_ROW].replace(",a,", ",b,");
        lines.push(lines[0].replacen("0000", "0900", 1));
        let mut table = String::from("id,group,p,q,r,s,t,file\n");
        for (row, line) in lines.iter().enumerate() {
            let folder = if row == ROW_WITHOUT_FILE { "gone" } else { ["a", "b", "c"][row % 3] };
            table += &format!("{line},photos/{folder}/1.png\n");
        }
        window.write("pictured.csv", table);
        window.enter_path("pictured.csv");
        window.finished_map();
        window.settle();
        window
    }

    fn wait_for_pictures(&mut self) {
        self.wait_for("the listed rows", |app| !app.panels.is_sorting_rows());
        self.harness.run_steps(2);
        self.wait_for("the pictures", |app| {
            !app.egui.plugin_or_default::<ThumbnailCache>().lock().is_loading()
        });
    }

    fn colour_at(&mut self, point: Pos2) -> [u8; 3] {
        self.wait_for_pictures();
        let [red, green, blue, _] =
            self.harness.render().unwrap().get_pixel(point.x as u32, point.y as u32).0;
        [red, green, blue]
    }

    /// The labels of the gallery's tiles, in order.
    fn tiles(&mut self) -> Vec<String> {
        self.wait_for_pictures();
        let tiles = self.harness.query_all_by_label_contains("Tile of row");
        tiles.map(|tile| tile.accesskit_node().label().unwrap().replace("Tile of row ", "")).collect()
    }

    fn centre_of(&self, label: &str) -> Pos2 {
        self.harness.get_by_label(label).rect().center()
    }

    fn hover(&mut self, point: Pos2) {
        self.harness.event(Event::PointerMoved(point));
        self.harness.run_steps(3);
    }
}

#[test]
fn a_folder_opens_as_a_table_whose_pictures_the_gallery_and_rows_show() {
    let mut window = Window::new(Backend::Cpu);
    window.write_pictures();
    window.send(AppCommand::FilePicked(DialogKind::OpenFolder, Some(window.path("photos"))));
    window.settle();
    window.click("Gallery");
    assert_eq!(window.tiles(), ["1: a", "2: b", "3: c"]);
    assert_eq!(window.colour_at(window.centre_of("Tile of row 2: b")), COLOURS[1]);

    window.click("Rows");
    let cell = pos2(window.centre_of("Sort by picture").x, window.centre_of("Table row 3").y);
    assert_eq!(window.colour_at(cell), COLOURS[2]);
}

#[test]
fn a_table_without_pictures_has_no_gallery() {
    let mut window = Window::with_groups(Backend::Cpu);
    window.settle();
    assert!(window.harness.query_by_label("Gallery").is_none());
    assert!(window.harness.query_by_label("Pictures").is_none());
}

#[test]
fn the_gallery_follows_the_selection_and_the_lists_of_rows() {
    let mut window = Window::with_pictured_groups();
    window.click("Gallery");
    window.click_legend_entry("c");
    assert_eq!(window.tiles()[..3], ["3: c", "6: c", "9: c"]);

    window.hover(window.centre_of("Tile of row 6: c"));
    window.click("Tile of row 6: c");
    assert_eq!(window.session().view.focused_row, Some(5));
    window.wait_for_label("Neighbour 0005");
    window.harness.get_by_label("Neighbour 0005").scroll_to_me();
    window.harness.run_steps(5);
    let neighbour = window.harness.get_by_label("Neighbour 0005").rect();
    assert_eq!(window.colour_at(neighbour.left_center() + vec2(24.0, 0.0)), COLOURS[2]);

    window.harness.get_by_label("Tile of row 9: c").click_modifiers(Modifiers::ALT);
    window.harness.run_steps(3);
    window.settle();
    assert!(!window.session().selection().contains(8));
    assert_eq!(window.tiles()[2], "9: c", "the list stays while rows are picked");

    window.send(DocumentCommand::ClearSelection);
    window.send(AppCommand::ListRows(RowList::WrongLabels));
    window.settle();
    assert_eq!(window.tiles(), [format!("{}: b, a?", MISLABELLED_ROW + 1)]);
    window.send(AppCommand::ListRows(RowList::NearDuplicates));
    window.settle();
    assert_eq!(window.tiles()[..2], ["1: a, 0", "901: a, 0"]);
}

#[test]
fn a_tooltip_shows_the_picture_or_says_why_not() {
    let mut window = Window::with_pictured_groups();
    window.hover(window.screen_points()[1]);
    window.wait_for_label("Picture of row 2");
    window.harness.run_steps(5);
    assert_eq!(window.colour_at(window.centre_of("Picture of row 2")), COLOURS[1]);
    window.hover(window.screen_points()[ROW_WITHOUT_FILE]);
    window.wait_for_label("No picture: the file is missing.");
}

#[test]
fn pictures_replace_points_once_the_map_is_zoomed_in() {
    let mut window = Window::with_pictured_groups();
    let placed = |window: &mut Window| -> Vec<(usize, Rect)> {
        window.wait_for_pictures();
        let layer = &window.harness.state().panels.map.thumbnails[0];
        layer.placed.iter().map(|picture| (picture.row, picture.area)).collect()
    };
    assert_eq!(placed(&mut window), []);
    window.hover(window.screen_points()[2]);
    window.harness.event(Event::Zoom(6.0));
    window.hover(pos2(1.0, 1.0));
    let pictures = placed(&mut window);
    assert!(pictures.len() > 5, "{} pictures", pictures.len());
    for (index, (_, area)) in pictures.iter().enumerate() {
        assert!(pictures[..index].iter().all(|(_, other)| !other.intersects(*area)));
    }
    let middle = window.centre_of("Map");
    let distance = |area: &Rect| area.center().distance(middle) as u32;
    let (row, area) = pictures.into_iter().min_by_key(|(_, area)| distance(area)).unwrap();
    let corner = area.min + vec2(3.0, 3.0);
    assert_eq!(window.colour_at(corner), COLOURS[row % 3]);
    window.hover(corner);
    window.wait_for_label(&format!("Picture of row {}", row + 1));

    window.click("Pictures");
    assert_eq!(placed(&mut window), []);
}

#[test]
fn scrolling_loads_only_what_is_in_view_and_keeps_to_the_budget() {
    let mut window = Window::with_pictured_groups();
    let usage = |window: &Window| window.harness.ctx.plugin_or_default::<ThumbnailCache>().lock().usage();
    window.click("Gallery");
    let in_view = window.tiles().len();
    assert!(in_view < 50, "{in_view} tiles");
    assert_eq!(usage(&window), (in_view, true));

    window.hover(window.centre_of("Tile of row 1: a"));
    let mut seen = std::collections::HashSet::new();
    while seen.len() < ROWS {
        window.harness.event(Event::MouseWheel {
            unit: MouseWheelUnit::Point,
            delta: vec2(0.0, -250.0),
            phase: TouchPhase::Move,
            source: MouseWheelSource::Trackpad,
            modifiers: Modifiers::NONE,
        });
        let seen_before = seen.len();
        seen.extend(window.tiles());
        assert!(seen.len() > seen_before, "the gallery did not scroll");
    }
    let (held, is_within_budget) = usage(&window);
    assert!(is_within_budget);
    assert!(held < ROWS / 2, "{held} thumbnails are held");

    window.click_legend_entry("b");
    assert_eq!(window.tiles()[0], "2: b", "another selection is shown from its top");
}

#[test]
fn a_project_finds_its_pictures_after_both_have_moved() {
    let mut window = Window::with_pictured_groups();
    std::fs::create_dir(window.path("work")).unwrap();
    window.press(Modifiers::COMMAND, Key::S);
    window.enter_path("work/saved.umapscope");
    window.settle();
    std::fs::create_dir(window.path("moved")).unwrap();
    for name in ["work", "photos"] {
        std::fs::rename(window.path(name), window.path("moved").join(name)).unwrap();
    }
    let table = window.read_project("moved/work/saved.umapscope").table;
    let pictures = PictureColumn::of(&table, table.column_index("file").unwrap()).unwrap();
    assert_eq!(pictures.decode(1).unwrap().to_rgb8().get_pixel(0, 0).0, COLOURS[1]);

    let picture = window.path("moved/photos/a/1.png");
    let error = crate::project::OutputKind::Figure.check(&picture, &table.sources).unwrap_err();
    assert!(error.to_string().contains("one of the table's pictures"), "{error}");
}

#[test]
fn the_digits_sample_has_a_gallery() {
    let mut window = Window::new(Backend::Cpu);
    window.click("Digits");
    window.wait_for_session("the colours", |session| session.derived.colours.colouring().is_some());
    window.click("Gallery");
    assert_eq!(window.tiles()[..2], ["1: 0", "2: 1"]);
    // A 0 is dark in the middle, where a 1 has its stroke.
    let [zero, one] = ["Tile of row 1: 0", "Tile of row 2: 1"]
        .map(|tile| window.colour_at(window.centre_of(tile) - vec2(4.0, 12.0)));
    assert_eq!([zero, one], [[0; 3], [255; 3]]);
}

#[test]
fn long_texts_wrap_and_show_the_words_that_were_found() {
    let mut window = Window::new(Backend::Cpu);
    let filler = "my card has still not come and ".repeat(20);
    let text = groups_csv(ROWS);
    let lines = text.lines().enumerate().map(|(line, cells)| match line {
        0 => format!("{cells},ticket\n"),
        _ => format!("{cells},{filler}Refund {line}\n"),
    });
    window.write("tickets.csv", lines.collect::<String>());
    window.enter_path("tickets.csv");
    window.finished_map();
    window.click("Find");
    window.enter("Search rows", "refund");
    window.settle();

    window.hover(window.screen_points()[4]);
    window.wait_for_label_containing("Refund 5");
    window.harness.run_steps(5);
    let excerpt = window.harness.get_by_label_contains("Refund 5").rect();
    assert!(excerpt.width() < 400.0, "{excerpt:?}");
    assert!(excerpt.height() > 25.0, "{excerpt:?}");
    let screen = window.harness.render().unwrap();
    assert!(
        screen.pixels().filter(|pixel| pixel.0 == [255, 221, 87, 255]).count() > 100,
        "no word is marked"
    );

    window.send(ViewCommand::FocusRow(Some(4)));
    window.wait_for_label("Neighbour 0004");
    assert!(window.harness.get_by_label("Neighbour 0004").rect().height() > 40.0);
}
