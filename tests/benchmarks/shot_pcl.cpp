// Times PCL's SHOT352 for shot.py.
//
//     shot_pcl RADIUS THREADS < float32 rows of position and normal > float64 seconds, then float32 rows of 352

#include <pcl/features/shot_omp.h>
#include <pcl/point_types.h>

#include <chrono>
#include <cstdio>
#include <string>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: shot_pcl RADIUS THREADS\n", stderr);
    return 2;
  }
  pcl::console::setVerbosityLevel(pcl::console::L_ERROR);  // warnings would go to stdout

  auto points = pcl::make_shared<pcl::PointCloud<pcl::PointXYZ>>();
  auto normals = pcl::make_shared<pcl::PointCloud<pcl::Normal>>();
  for (float row[6]; std::fread(row, sizeof row, 1, stdin) == 1;) {
    points->emplace_back(row[0], row[1], row[2]);
    normals->emplace_back(row[3], row[4], row[5]);
  }

  pcl::SHOTEstimationOMP<pcl::PointXYZ, pcl::Normal, pcl::SHOT352> shot(std::stoi(argv[2]));
  shot.setInputCloud(points);
  shot.setInputNormals(normals);
  shot.setRadiusSearch(std::stod(argv[1]));
  pcl::PointCloud<pcl::SHOT352> descriptors;
  const auto start = std::chrono::steady_clock::now();
  shot.compute(descriptors);  // builds the search tree and the frames too
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  std::fwrite(&seconds, sizeof seconds, 1, stdout);
  for (const auto& point : descriptors) std::fwrite(point.descriptor, sizeof point.descriptor, 1, stdout);
}
