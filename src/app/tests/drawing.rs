//! The pixels of a crowded map, and the figure of what is on screen.

use super::*;
use crate::figure::PointStyle;
use crate::session::ViewCommand;

impl Window {
    /// A window on a file that holds a map. `line` gives each row's x, y and class.
    fn with_stored_map(rows: usize, line: impl Fn(usize) -> String) -> Self {
        let mut window = Self::new(Backend::Cpu);
        window
            .write("map.csv", "umap_1,umap_2,label\n".to_owned() + &(0..rows).map(line).collect::<String>());
        window.enter_path("map.csv");
        window.settle();
        window.harness.run_steps(3);
        window
    }

    fn change_point_style(&mut self, change: impl FnOnce(&mut PointStyle)) {
        let mut style = self.session().document.view.point_style;
        change(&mut style);
        self.send(ViewCommand::SetPointStyle(style));
    }

    /// How many pixels of the window have exactly the colour of a class.
    fn pixels_of_class(&mut self, class: usize) -> usize {
        let image = self.harness.render().unwrap();
        image.pixels().filter(|pixel| pixel.0[..3] == palette::category(class)).count()
    }

    /// How many of the 5 x 5 pixels around a row's point have exactly the colour of a class.
    fn pixels_of_class_near(&mut self, class: usize, row: usize) -> usize {
        let point = self.screen_points()[row];
        let image = self.harness.render().unwrap();
        let (left, top) = (point.x as u32 - 2, point.y as u32 - 2);
        let square = (0..25).map(|index| image.get_pixel(left + index % 5, top + index / 5));
        square.filter(|pixel| pixel.0[..3] == palette::category(class)).count()
    }
}

#[test]
fn points_of_one_pixel_keep_their_colours_and_the_selection_lies_on_top() {
    const POINTS: usize = 300_000;
    let (class_a, class_b) = (0, 1);
    // All points lie on two spots. The first has class a and every hundredth row of class b. The second has only b.
    let (in_first_spot, in_second_spot) = (1, 50);
    let mut window = Window::with_stored_map(POINTS, |row| match row % 100 {
        0 => "0,0,b\n".into(),
        1..50 => "0,0,a\n".into(),
        _ => "5,3,b\n".into(),
    });
    assert_eq!(window.pixels_of_class_near(class_a, in_first_spot), 1);
    assert_eq!(window.pixels_of_class_near(class_b, in_first_spot), 0);
    assert_eq!(window.pixels_of_class_near(class_b, in_second_spot), 1);

    window
        .send(DocumentCommand::SelectRows((0..POINTS as u32).step_by(100).collect(), SetOperation::Replace));
    assert_eq!(window.pixels_of_class_near(class_a, in_first_spot), 0);
    assert_eq!(window.pixels_of_class_near(class_b, in_first_spot), 1);
    assert_eq!(window.pixels_of_class_near(class_b, in_second_spot), 0);

    let points = window.screen_points();
    let between = points[in_first_spot].lerp(points[in_second_spot], 0.5);
    let pixel_between =
        |window: &mut Window| *window.harness.render().unwrap().get_pixel(between.x as u32, between.y as u32);
    let background = pixel_between(&mut window);
    window.change_point_style(|style| style.opacity = Some(1.0));
    assert_eq!(pixel_between(&mut window), background, "opacity 1 must leave the background alone");
}

#[test]
fn the_class_that_comes_last_in_the_file_does_not_lie_on_top() {
    const POINTS: usize = 100_000;
    let positions = Matrix::noise(POINTS, 2, 3);
    let mut window = Window::with_stored_map(POINTS, |row| {
        let [x, y] = positions.points()[row];
        format!("{x},{y},{}\n", if row < POINTS / 2 { "a" } else { "b" })
    });
    window.change_point_style(|style| {
        style.point_size = 4.0;
        style.opacity = Some(1.0);
    });
    let [first, last] = [0, 1].map(|class| window.pixels_of_class(class) as f32);
    assert!(first > 10_000.0, "{first}");
    assert!((first / last - 1.0).abs() < 0.1, "{first} against {last}");

    window.click("Look");
    window.click("Show density");
    assert!(window.pixels_of_class(0) < 200, "only the legend may keep the class's colour");
}

#[test]
fn a_figure_has_a_title_and_the_legend_and_names_that_are_on_screen() {
    let mut window = Window::with_a_label();
    window.click("Figure…");
    window.enter("Title", "Three groups");
    let svg = window.export_to("map.svg");
    let count = |text: &str| svg.matches(text).count();
    assert_eq!(count(">Three groups<"), 1);
    assert_eq!(count(">middle<"), 2, "the label is in the legend and on the map");
    assert_eq!(count(">unlabelled<"), 1);
    assert_eq!(count("<circle"), ROWS + 2, "each row and each legend entry has a circle");
}
