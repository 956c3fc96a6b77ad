# Untried on an RPM-based system: it has only been built, with Debian's rpmbuild and --nodeps.
#
#   rpmbuild -tb slurm-ci-VERSION.tar.gz          (add --without libslurm where slurm.h is missing)
%bcond_without libslurm

# Without libslurm the program still works, so an upgrade of Slurm need not remove it.
%global __requires_exclude ^libslurm\\.so

Name:           slurm-ci
Version:        0.1.0
Release:        1%{?dist}
Summary:        Run a project's tests on a Slurm cluster and report to GitHub
# The helper links libslurm.
License:        MIT%{?with_libslurm: AND GPL-2.0-or-later}
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make
BuildRequires:  pkgconfig(expat) pkgconfig(jansson) pkgconfig(libarchive) pkgconfig(libcrypto)
BuildRequires:  pkgconfig(libcurl) pkgconfig(yaml-0.1) pkgconfig(zlib)
%if %{with libslurm}
BuildRequires:  slurm-devel
%endif
Recommends:     git-core

%description
slurm-ci submits tests to Slurm, shows their output as it is written, keeps it
in an archive and exits with the tests' own status. It tells a fault of the
cluster from a fault of the code, and cancels its jobs when the workflow is
cancelled. It runs as an ordinary user, without a daemon.

%prep
%setup -q

%build
%configure --docdir=%{_docdir}/%{name} --with%{!?with_libslurm:out}-slurm
%make_build

%install
%make_install
rm -r %{buildroot}%{_datadir}/%{name}

%files
%license LICENSE
%doc %{_docdir}/%{name}
%{_bindir}/slurm-ci
%{_libexecdir}/%{name}
%{_datadir}/bash-completion/completions/slurm-ci
%{_datadir}/zsh/site-functions/_slurm-ci
%{_mandir}/man1/slurm-ci*.1*
